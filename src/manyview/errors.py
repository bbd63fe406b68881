"""Errors that a user can put right, and are shown without a traceback."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches

_MOST_CHOICES = 120


class UserError(ValueError):
    """A mistake in the input or the surroundings. The message names the cause.

    `advice` has further sentences, each under the options that it proposes. See `advising_beyond`.
    """

    def __init__(self, cause: str, advice: Mapping[str, str] | None = None) -> None:
        self.cause, self.advice = cause, advice or {}
        super().__init__(" ".join([cause, *self.advice.values()]))


@contextmanager
def advising_beyond(given: Collection[str]) -> Iterator[None]:
    """An error loses the advice to give what the user has already given.

    The key "--x --y" is given if both are, and "--view|--wide" if either is.
    """
    try:
        yield
    except UserError as error:
        kept = [
            sentence
            for key, sentence in error.advice.items()
            if not any({*flags.split()} <= {*given} for flags in key.split("|"))
        ]
        error.args = (" ".join([error.cause, *kept]),) if error.advice else error.args
        raise


def unknown_name(kind: str, name: object, choices: Iterable[str]) -> UserError:
    """The error for a name that isn't among the choices, with the nearest one suggested."""
    by_folded = {choice.casefold(): choice for choice in choices}
    typed = str(name).casefold()
    near = get_close_matches(typed, by_folded, n=1) or [
        choice for choice in by_folded if typed and choice.startswith(typed)
    ]
    hint = f" Did you mean {by_folded[near[0]]!r}?" if near else ""
    every = [*by_folded.values()]
    valid = ", ".join(every[:_MOST_CHOICES] + ["..."] * (len(every) > _MOST_CHOICES)) or "none"
    return UserError(f"Unknown {kind} {name!r}.{hint} Valid choices: {valid}.")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
