"""Tasks for language models whose problems come from elsewhere: a file, or reasoning-gym."""

import nsr


@nsr.hookimpl
def nsr_tasks() -> list[nsr.Entry]:
    tasks = (
        ("questions", "Your own questions and answers, from --input", "task:QuestionsTask"),
        ("gym", "Any generator of reasoning-gym, as gym.name", "gym:GymTask"),
    )
    return [nsr.Entry(name, summary, f"{__name__}.{target}") for name, summary, target in tasks]


@nsr.hookimpl
def nsr_parsers() -> list[nsr.Entry]:
    parsers = (
        (
            "question",
            "Any text, then any options on lettered lines",
            "task:QuestionParser",
            "questions",
        ),
        ("gym-entry", "A generator, seed, settings and question", "gym:EntryParser", "gym"),
    )
    return [
        nsr.Entry(name, summary, f"{__name__}.{target}", tasks=[task])
        for name, summary, target, task in parsers
    ]
