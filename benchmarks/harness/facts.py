"""A seeded memory: facts, a reworded question for each, and many entries that resemble them."""

import random
from typing import NamedTuple

from benchmarks.name_retrieval import FIRST, LAST

# What is said of a person, how it is asked for, and what can fill the gap.
OF_OTHERS = [
    ("{who} is allergic to {}.", "What food must {who} avoid?", "peanuts|shellfish|sesame|eggs"),
    ("{who} drives a {}.", "Which car does {who} have?", "red Volvo|grey Toyota|white Fiat"),
    ("{who} moved to {} last year.", "Where does {who} live now?", "Lisbon|Osaka|Leeds|Accra"),
    ("{who} works as {}.", "What is {who}'s job?", "a nurse|an architect|a pilot|a baker"),
    ("{who} plays the {} in a band.", "Which instrument does {who} know?", "cello|drums|flute"),
    ("{who} was born on the {}.", "When is {who}'s birthday?", "3rd of May|9th of June"),
    ("{who} adopted a {} from the shelter.", "What pet does {who} own?", "beagle|kitten|rabbit"),
    ("{who} is fluent in {}.", "Which language can {who} speak?", "Korean|Swahili|Dutch"),
    ("I lent {who} {} euros.", "How much money does {who} owe me?", "forty|ninety|two hundred"),
    ("{who} always orders {}.", "What does {who} like to drink?", "green tea|espresso|cider"),
    ("{who} broke {} while skiing.", "How did {who} get injured?", "a wrist|an ankle|a rib"),
    ("{who} has a degree in {}.", "What did {who} study?", "law|physics|music|geology"),
]
# Each stands once, and its question names nobody.
OF_ONESELF = [
    ("I cannot eat gluten.", "Which dietary restrictions do I have?"),
    ("My passport runs out in October.", "When do I need to renew my travel document?"),
    ("I take 50 mg of sertraline each morning.", "What medication am I on?"),
    ("I always ask for an aisle seat.", "Where do I like to sit on a plane?"),
    ("The spare key is under the blue flowerpot.", "How can I get in if I am locked out?"),
    ("Our wedding was on 14 September.", "When is our anniversary?"),
    ("I wear size 43 trainers.", "How big are my shoes?"),
    ("My rent is 1,150 a month.", "How much do I pay for my flat?"),
    ("I am terrified of spiders.", "What is my phobia?"),
    ("I write all my code in Neovim.", "Which editor do I use for programming?"),
    ("I am training for a marathon in April.", "Which race am I going to run?"),
    ("My daughter starts kindergarten in August.", "When does my child begin school?"),
    ("My blood group is O negative.", "What blood type am I?"),
    ("I have supported Arsenal since I was six.", "Which football team is my favourite?"),
    ("I cycle to the office every day.", "How do I commute?"),
    ("The mortgage is fixed at 3.1% until 2031.", "What interest rate is on my home loan?"),
    ("I gave up cigarettes three years ago.", "Do I smoke?"),
    ("My alarm goes off at half past five.", "What time do I wake up?"),
    ("I am saving up for a trip to Patagonia.", "Where do I want to go on holiday?"),
    ("I cannot tell red from green.", "Am I colour-blind?"),
]
CHATTER = [
    "Had lunch with {who} on {day} and talked about {topic}.",
    "{who} sent over the slides about {topic}.",
    "Ask {who} about {topic} before {day}.",
    "The call with {who} about {topic} moved to {day}.",
    "Can you draft a note to {who} about {topic}?",
    "{who} thinks that {topic} can wait until {day}.",
    "I spent all of {day} {time} on {topic}.",
    "My plan for {day} {time} is to finish {topic}.",
]
DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
TIMES = "morning afternoon evening"
TOPICS = """the budget|the new office|the hiring plan|the summer party|the product launch|
the audit|the car park|the flight delays|the school play|the kitchen repairs|
the football match|the tax return|the code review|the insurance claim|the book club|
the garden fence|the sales figures|the holiday rota|the gym timetable|the phone contract|
the charity run|the train strike|the website|the food bank"""
FACTS = 200


class Fact(NamedTuple):
    text: str
    question: str


def seeded_set(seed, size):
    """The texts of all entries, shuffled, and the facts among them.

    Each of 400 people has about 25 entries, and each kind of fact is also told of 200 others.
    """
    chance = random.Random(seed)
    names = [f"{first} {last}" for first in FIRST.split() for last in LAST.split()]
    people = chance.sample(names, max(size // 25, FACTS))
    told = [
        Fact(text.format(chance.choice(values.split("|")), who=who), question.format(who=who))
        for text, question, values in OF_OTHERS
        for who in chance.sample(people, size // 50)
    ]
    own = [Fact(*pair) for pair in OF_ONESELF]
    facts = own + chance.sample(told, FACTS - len(own))
    texts = dict.fromkeys(fact.text for fact in own + told)
    while len(texts) < size:
        choices = people, DAYS.split(), TIMES.split(), TOPICS.replace("\n", "").split("|")
        who, day, time, topic = map(chance.choice, choices)
        texts[chance.choice(CHATTER).format(who=who, day=day, time=time, topic=topic)] = None
    return chance.sample(list(texts), size), chance.sample(facts, FACTS)
