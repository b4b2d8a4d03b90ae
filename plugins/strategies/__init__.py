"""Test-time strategies. They work with any task and any solver."""

import nsr


@nsr.hookimpl
def nsr_strategies() -> list[nsr.Entry]:
    return [
        nsr.Entry(
            "ast-recursive",
            "Solve a tree from the leaves up, in subtrees the solver can be trusted with",
            f"{__name__}.ast_recursive:AstRecursive",
        ),
        nsr.Entry(
            "majority-vote",
            "Ask several times and keep the commonest answer",
            f"{__name__}.majority_vote:MajorityVote",
        ),
        nsr.Entry(
            "self-reflection",
            "Send a language model its own reply back for checking",
            f"{__name__}.self_reflection:SelfReflection",
        ),
        nsr.Entry(
            "verified",
            "Keep only answers that the task's check accepts (oracle-assisted)",
            f"{__name__}.verified:Verified",
        ),
    ]
