<?xml version="1.0" encoding="UTF-8"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0">
  <teiHeader>
    <fileDesc>
      <titleStmt><title>A letter from the countrey</title></titleStmt>
      <publicationStmt><p>Part of respell, under its licence.</p></publicationStmt>
      <sourceDesc><p>Made up for the tutorial, in the spelling of about 1600.</p></sourceDesc>
    </fileDesc>
  </teiHeader>
  <text xml:lang="en">
    <body>
      <div type="letter">
        <salute>Louing brother,</salute>
        <p>I haue receiued your letter, and giue you many thankes for the bookes, which
          <lb/>came to vs vpon Munday. Our mother is somewhat better then shee was, and
          <lb/>hath beene twise in the garden. The Phisition would haue her keepe her
          <lb/>chamber vntill the spring, but you know how little shee loueth to bee
          <lb/>gouerned. Shee sendeth thee her blessing, and prayeth thee to weare thy
          <lb/>warme coate.</p>
        <p>The haruest was verie poore this yeere, for wee had raine euery day from Iuly
          <lb/>vnto September. The riuer came ouer the lower field, and carried away the
          <lb/>bridge and foure of our sheepe. First we feared for the mill, and then for
          <lb/>the house it selfe. Our neigh-<lb break="no"/>bours haue lost more then wee, and
          <lb/>corne is growne so deere that the poore cannot buy it.</p>
        <p>Your sonne is in good health, and groweth apace. Hee can now reade and write,
          <lb/>and hath learned to say <foreign xml:lang="la">qui bene amat bene castigat</foreign>,
          <lb/>though hee doth not beleeue it. I thinke hee will bee a better scholler then
          <lb/>his father. Hee asketh euery euening when you will come home, and then I
          <lb/>know not what to answere, for a sonne should not bee so long without his
          <lb/>father.</p>
        <p>I pray you send vs word what is to bee done about the <hi rend="italic">olde barne</hi>,
          <lb/>and whether wee may sell the blacke mare. If you trauell before Easter, come
          <lb/>by the vpper way, for the other is verie foule. And so I leaue you to God.</p>
        <closer>Your louing sister, <name>Ione</name></closer>
      </div>
    </body>
  </text>
</TEI>
