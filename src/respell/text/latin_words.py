"""What Latin looks like. The shares are rough estimates, and u and i stand for v and j too."""

_TIERS = {
    6e-3: """
        ab ad autem cum enim esse est et etiam ex in me non per qui quae quam quia quod se sed si
        sunt te ut uel
    """,
    1.5e-3: """
        ac an ante apud at atque aut contra cui cuius dei deo deum deus dicit dixit domine domini
        domino dominum dominus dum ea eam eas ego ei eis eius eo eorum eos erat ergo erit eum fuit
        haec hic his hoc iam id idem igitur illa ille illi illud inter ipse is ita item mea mei meo
        meum meus mihi nam ne nec neque nihil nisi nobis nos nunc omnes omnia omnibus omnium post
        potest pro propter qua quem quibus quid quidem quis quo quoniam quoque quos res secundum
        sibi sic sicut sine sit siue sua suae suam sub sui suis sum suo super suum tam tamen tibi tu
        tua tuam tum tuum uero uobis uos
    """,
    3e-4: """
        absque adeo adhuc aliis alia alii aliquid aliter aliud alius alter amor anima animo anni
        anno annis antequam aqua ars aue bene bona boni bono bonum breuis caeli caelis caelo caelum
        caput causa christe christi circa coeli coelis coelo coelum cor coram corde corpore corpus
        cuncta cur da dat debet deinde dicere dicitur dicta dictum dico dicunt die diebus diem dies
        donec eadem eandem earum ecce ecclesia ecclesiae eodem erant eris es esset estis etc etsi
        extra fac facere facit facta facto factum factus fecit fiat fide fidei fidem fides fieri
        filii filio filium filius finis fit fuerit fuerunt gloria gratia gratiam gratias habent
        habere habet hac hanc has haud hi hinc homine hominem homines homini hominibus hominis
        hominum homo horum hos huic huius hunc ibi ibidem ideo illam illis illo illos illum immo imo
        inde infra inquit intra ipsa ipsi ipsis ipso ipsum ista iste istud itaque iterum iure iuris
        ius iuxta laus lege legem legis lex libera licet loco locum locus longa lux magis magna
        magno magnum magnus male malo malum manu manus mater maxime meae meam mecum meis memento
        mens michi minus modo mori mors morte mortem mortis multa multi multis multo multum mundi
        mundo mundum mundus natura naturae nemo nichil nil noli nomen nomine nondum noster nostra
        nostrae nostram nostri nostris nostro nostrorum nostrum nulla nullo nullum nullus numquam
        nunquam ob olim omne omnem omni omnis opera opus ora orbis parte pater patrem patri patris
        pax peccata plena plus populi populo populus posse possunt postea postquam potius prae
        praeter prima primo primum prius quaedam qualis quamuis quando quantum quare quarum quas
        quasi quicquid quicumque quidam quidquid quin quisque quomodo quorum quot quum ratio ratione
        re rebus rege regem regis regnum rei rem rerum rex saecula saeculorum saepe salus sancta
        sancte sancti sancto sanctorum sanctum sanctus satis scilicet secula seculorum semper seu
        simul sint sola solum solus spes spiritu spiritui spiritum spiritus statim sumus suos supra
        suus talis tandem tantum tecum tempore tempus terra terrae terram tot tota totum totus tuae
        tui tuis tunc tuo tuus ubi ubique ultra una unde uno unum unus usque uti utrum ualde uale
        uelut uenit uerba uerbo uerbum uere ueritas ueritatem uerum uester uestra uestri uestrum uia
        uide uidelicet uidetur uir uiri uirtus uirtute uis uita uitae uitam uoce uoluntas uox uult
    """,
}

WORDS = {word: share for share, words in _TIERS.items() for word in words.split()}
"""Common words, and the share of running words that each has."""

EVERYWHERE = frozenset({"a", "amen", "christo", "christus", "de", "e", "iesus", "⁊"})
"""Latin words that are as much at home in old vernacular text."""

_OLD_ROMANCE = """
    ad anno ante apud causa circa contra cum et etiam extra facta facto gratia homo infra intra
    ipsa ipso item natura ne nec non quam quando quasi sancta sancte sancti sancto sic sub sum tam
    tamen ultra unde
"""
OLD_ROMANCE = frozenset(_OLD_ROMANCE.split())
"""Those that the Romance languages kept for centuries, though a modern lexicon may lack them."""

ENDINGS = {
    ending: share
    for share, endings in {
        0.09: "a is um",
        0.06: "e i o us",
        0.035: "ae am em es it",
        0.015: "as at et ibus io ia ium or orum os tur re",
        0.008: "ant arum atis atus bat ens ent er ere ii iis ione ionem ionis ius mus ntur que unt",
        0.004: "ans ari bant isse itas itate ndi ndum ret sset ur x",
        0.002: "al ar c d en im ir l est nt s u ut",
    }.items()
    for ending in endings.split()
}
"""The share of the other words that have each as their longest ending. All have one."""
