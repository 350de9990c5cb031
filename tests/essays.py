"""Two essays, as paragraphs, for the tests of reading and writing."""

from pathlib import Path

CASES_FOLDER = Path(__file__).parent / "cases"

JAPANESE = [
    "私は、学校の図書室を夜まで開けるべきだと考える。理由は二つある。",
    "第一に、家に勉強する場所のない生徒がいるからだ。髙橋さんは、弟が三人いて机を使えないという。図書室が開いていれば、彼女も落ち着いて学べる。",
    "第二に、本に触れる機会が増える。昨年の調査①では、放課後に残る生徒ほど多くの本を借りていた。確かに、先生の負担は増えるだろう。しかし、地域の人に当番を頼めば解決できる。",
    "以上のことから、図書室は夜まで開けるべきである。",
]
ENGLISH = [
    "I believe that our town should build more cycle lanes. There are two reasons for this.",
    "First, cycle lanes make the roads safer for children. My brother was hit by a car last year, "
    "because he had "
    "to ride among the traffic. A separate lane would have protected him.",
    "Second, cycling keeps the air clean. When fewer people drive, there is less smoke near schools. Some "
    "shopkeepers fear that they will lose customers. "
    "However, cyclists stop at shops more often than drivers do.",
    "For these reasons, the town should start building cycle lanes this year.",
]
ESSAYS = {"ja": JAPANESE, "en": ENGLISH}
