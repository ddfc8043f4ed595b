<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<mets xmlns="http://www.loc.gov/METS/" xmlns:xlink="http://www.w3.org/1999/xlink" LABEL="Chronik">
  <fileSec>
    <fileGrp ID="PAGEXML">
      <file ID="PAGEXML_1" MIMETYPE="application/xml">
        <FLocat LOCTYPE="OTHER" OTHERLOCTYPE="FILE" xlink:href="page/0001.xml"/>
      </file>
      <file ID="PAGEXML_2" MIMETYPE="application/xml">
        <FLocat LOCTYPE="OTHER" OTHERLOCTYPE="FILE" xlink:href="page/0002.xml"/>
      </file>
    </fileGrp>
  </fileSec>
  <structMap TYPE="MANUSCRIPT">
    <div TYPE="MANUSCRIPT">
      <div ORDER="1" TYPE="SINGLE_PAGE"><fptr><area FILEID="PAGEXML_1"/></fptr></div>
      <div ORDER="2" TYPE="SINGLE_PAGE"><fptr><area FILEID="PAGEXML_2"/></fptr></div>
    </div>
  </structMap>
</mets>
