"""Finds every verb: those that `cli.features` writes by hand, and the rest of the catalogue's."""

from cli.layout import Group, Layout, full_name
from cli.verbs import Verbs
from domain.discovery import declared_in, modules_in
from domain.operations import Operation


def survey() -> tuple[dict[str, str], dict[str, tuple[str, str]], dict[str, str]]:
    features = modules_in("cli.features")
    verbs: dict[str, tuple[str, str]] = {}
    layouts: dict[str, str] = {}
    for feature in features:
        offered = Verbs()
        if hasattr(feature, "add_verbs"):
            feature.add_verbs(offered)
        verbs |= {path: (words, feature.__name__) for path, words in offered.descriptions.items()}
        layouts |= {
            full_name(each.kind): feature.__name__ for each in declared_in([feature], Layout)
        }
    for module in modules_in("domain", ending="operations"):
        for operation in declared_in([module], Operation):
            # A feature may have written the verb by hand, to do more than one call.
            if operation.cli:
                verbs.setdefault(operation.cli, (operation.help, module.__name__))
    return dict(declared_in(features, Group)), verbs, layouts
