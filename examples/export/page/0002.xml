<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2013-07-15">
  <Metadata>
    <Creator>Made up for respell's guide</Creator>
    <Created>2026-01-01T00:00:00</Created>
    <LastChange>2026-01-01T00:00:00</LastChange>
  </Metadata>
  <Page imageFilename="0002.jpg" imageWidth="2000" imageHeight="3000">
    <ReadingOrder>
      <OrderedGroup id="order"><RegionRefIndexed index="0" regionRef="r1"/></OrderedGroup>
    </ReadingOrder>
    <TextRegion id="r1" custom="readingOrder {index:0;}">
      <Coords points="150,200 1850,200 1850,540 150,540"/>
      <TextLine id="l1" custom="readingOrder {index:0;}">
        <Coords points="150,200 1850,200 1850,300 150,300"/>
        <Baseline points="150,280 1850,280"/>
        <TextEquiv><Unicode>beten/ dieweil ſie jhr korn nit in die Statt</Unicode></TextEquiv>
      </TextLine>
      <TextLine id="l2" custom="readingOrder {index:1;}">
        <Coords points="150,320 1850,320 1850,420 150,420"/>
        <Baseline points="150,400 1850,400"/>
        <TextEquiv><Unicode>bringen kundten. Gott woll vns gnedig ſeyn.</Unicode></TextEquiv>
      </TextLine>
    </TextRegion>
  </Page>
</PcGts>
