"""The results as one JSON object."""

from podpath.policytest.results import Results
from podpath.render.json import dumps
from podpath.render.options import Options

VERSION = 1


def render(results: Results, options: Options) -> str:
    mutation = results.mutation
    return dumps(
        {
            "version": VERSION,
            "tests": results.tests,
            "weaknesses": results.weaknesses,
            "mutation": mutation and {"score": mutation.score, "mutants": mutation.mutants},
            "notices": results.notices,
        }
    )
