<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11" xml:lang="en">
  <siteinfo>
    <sitename>Demo</sitename>
    <namespaces>
      <namespace key="0" />
      <namespace key="10">Template</namespace>
    </namespaces>
  </siteinfo>
  <page>
    <title>Water mill</title>
    <ns>0</ns>
    <id>1</id>
    <revision>
      <text xml:space="preserve">A '''water mill''' is a house in which the water of a [[river]] is made to turn a wheel. The wheel moves two heavy stones, and the stones grind [[corn]] into flour.{{Citation needed|date={{CURRENTYEAR}}}} The master of the mill would often take a part of the flour for his work.
== History ==
There were mills in every valley, and many of them are very old. The farmers had to bring their corn to the mill with horses and carts. When the water was low in the summer, or when the river was covered with ice in the winter, the wheel could not turn. A new mill was a great thing for a town, and the people came from the hills to see it.</text>
    </revision>
  </page>
  <page>
    <title>River</title>
    <ns>0</ns>
    <id>2</id>
    <revision>
      <text xml:space="preserve">A '''river''' is water which comes down from the hills and goes to the [[sea]]. In the spring, when the snow is gone, the water may be so high that it will cover the fields. Such a flood can carry away a bridge, and leave the lower streets of a town under water.&lt;ref&gt;A note that is no part of the text.&lt;/ref&gt;
== Trade ==
Before there were good roads, the boat was the best way to move wood, salt, iron and wool. The journey down the river was short, but the journey up was long and slow. Men and horses had to walk upon the bank from morning until evening. At night they would make a fire and sleep by the boat.</text>
    </revision>
  </page>
  <page>
    <title>Bread</title>
    <ns>0</ns>
    <id>3</id>
    <revision>
      <text xml:space="preserve">'''Bread''' is made of flour, water and salt. The baker must be up before the sun, and his house is always warm. He will give the first loaf of the day to his own children. Poor families, who have no fire of their own, bring their bread to the door of the baker.
In the north of the country the bread is dark and hard, and it will keep for a month. Some people like it with cheese, and others with milk and honey. It is said that no one who has bread should let a stranger go without it.</text>
    </revision>
  </page>
  <page>
    <title>School</title>
    <ns>0</ns>
    <id>4</id>
    <revision>
      <text xml:space="preserve">A '''school''' is a house where children learn to read and to write. In a small village the school may have but one room, one table and a few [[book]]s. The parents give a little money or wood for the fire, and the council of the town gives the rest.
== The year ==
There is no school in the summer, because every child must help with the harvest. When the harvest is over the children come back, and they stay until the spring. A child who can read will often be asked to write a letter for a father or a mother who has never been to school.</text>
    </revision>
  </page>
  <page>
    <title>Letter</title>
    <ns>0</ns>
    <id>5</id>
    <revision>
      <text xml:space="preserve">A '''letter''' is written to one who is far from home. A brother may write to his sister, a daughter to her mother, or a merchant to his master. Most letters tell of the weather, of money and of love.
The writer will often say: I am well, and I hope that you are well. I have had your letter, and I was very glad of it. I shall come home when I can. You must not think that I have forgotten the garden, wrote one of them.
Others say: I have found work, and I will send you what I have saved. Tell our father that I think of him every day. I do not know whether we shall meet again this year. I should like to see you, and I would come if I could. Give my love to all who ask after me.</text>
    </revision>
  </page>
  <page>
    <title>Harbour</title>
    <ns>0</ns>
    <id>6</id>
    <revision>
      <text xml:space="preserve">A '''harbour''' is a place by the sea where ships can wait until the wind is fair. The fishing boats leave in the morning and come home in the evening. Greater ships make the voyage to the islands, and they are gone for half of the year.
There is a market on the first day of every week. The merchant asks a high price, the farmer says that it is too much, and at last they have agreed. Many who live there have never seen the hills, and they believe that there is nothing worth seeing but the sea.</text>
    </revision>
  </page>
  <page>
    <title>Garden</title>
    <ns>0</ns>
    <id>7</id>
    <revision>
      <text xml:space="preserve">A '''garden''' is a piece of land behind a house. It should have a good well, and a wall to keep out the cold wind. An apple tree may live longer than the man who came to plant it, and its wood is good for a table or a bed.
Those who keep bees must look after them through the winter. The bees do not leave their house while the snow is on the roof. They come out with the first warm days, when the birds have come back to the forest. The old people say that the bees must be told of every death, or they will not stay.</text>
    </revision>
  </page>
  <page>
    <title>Road</title>
    <ns>0</ns>
    <id>8</id>
    <revision>
      <text xml:space="preserve">A '''road''' is a way over the land from one town to another. The old roads were made by the feet of men and horses, and after rain they could hardly be used. If a cart lost a wheel, there was nothing to do but to wait for the smith.
A new road will bring trade to the valley, though it may also bring thieves. The doctor can come to a child with a fever before it is too late. The young people, who have seen the road go by their window all their lives, will one day take it themselves.</text>
    </revision>
  </page>
  <page>
    <title>Mill</title>
    <ns>0</ns>
    <id>9</id>
    <redirect title="Water mill" />
    <revision>
      <text xml:space="preserve">#REDIRECT [[Water mill]]</text>
    </revision>
  </page>
  <page>
    <title>Template:Citation needed</title>
    <ns>10</ns>
    <id>10</id>
    <revision>
      <text xml:space="preserve">[citation needed]</text>
    </revision>
  </page>
</mediawiki>
