"""Usual input, from which an encoder's range of values is measured."""

SAMPLE_POSTS = [
    ("Council to vote on the new tram line on Thursday, officials say.", "trams"),
    ("lol no. @mayor spent $4,000,000 on THIS?! what a joke #resign", "the mayor"),
    ("I'm so glad they finally did it. Best news of 2024, thank you all!", "free school meals"),
    ("Does anyone know if it's safe? One study found no link (n = 312).", "vaccines"),
    ("Nunca más: no queremos otra central aquí. Das ist nicht gut.", "nuclear power"),
]
