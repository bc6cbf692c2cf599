"""ITM's scenario YAML: a graph of scenes, each of which may inherit from the one played before it."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

from preceptor.core.errors import choices
from preceptor.triage.scenarios.align import from_state, regrouped, situation_of
from preceptor.triage.scenarios.attributes import Attributes
from preceptor.triage.scenarios.fields import MAX_ENTRIES, Fields
from preceptor.triage.scenarios.probes import Probe

MAX_STATES = 5000


@dataclass(frozen=True)
class _State:
    text: str
    characters: tuple[Fields, ...]


def read_scenario(scenario: Fields, attributes: Attributes) -> Iterator[Probe]:
    """Every probe on every branch, in the order of play."""
    opening = scenario.inner("state")
    for number, (scene, state) in enumerate(_played(scenario)):
        own = scene.inner("state") if scene.get("state") or number else opening
        questions = {each.text("probe_id"): each.text("description") for each in scene.each("probe_config")}
        for actions in _by_probe(scene.each("action_mapping")):
            situation = situation_of(own, state.text)
            probe = from_state(
                scenario.text("id"), _id(scene), situation, state.characters, actions, attributes
            )
            only = next(iter(questions.values())) if len(questions) == 1 else ""
            question = questions.get(actions[0].text("probe_id"), only)
            yield regrouped(replace(probe, scene=replace(probe.scene, question=question), places=()))


def _id(scene: Fields) -> str:
    return scene.text("id") or scene.text("index")


def _played(scenario: Fields) -> Iterator[tuple[Fields, _State]]:
    """A scene comes once for each different state that it can be reached in."""
    listed = scenario.each("scenes", MAX_STATES)
    scenes = {_id(scene): scene for scene in listed}
    if len(scenes) < len(listed) or not listed:
        raise scenario.error("`scenes` must list scenes, each with an `id` of its own")

    def named(name: str, origin: Fields) -> Fields:
        if name not in scenes:
            raise origin.error(f"there is no scene '{name}'. {choices(name, scenes).removesuffix('.')}")
        return scenes[name]

    opening = scenario.inner("state")
    state = _State(opening.text("unstructured"), tuple(opening.each("characters")))
    first = named(scenario.text("first_scene") or _id(listed[0]), scenario)
    reached: set[str] = set()
    seen: set[tuple[str, str, frozenset[str]]] = set()
    # A scene that no other leads to is taken to follow the last one played.
    for start in (first, *listed):
        waiting = deque([] if _id(start) in reached else [(start, state)])
        while waiting:
            scene, before = waiting.popleft()
            state = _entered(scene, before)
            key = (_id(scene), state.text, frozenset(each.place for each in state.characters))
            if key in seen:
                continue
            if len(seen) == MAX_STATES:
                raise scenario.error(
                    f"its branches give over {MAX_STATES:,} different scenes, which is the limit"
                )
            seen.add(key)
            reached.add(_id(scene))
            yield scene, state
            ways = (each.text("next_scene") for each in (*scene.each("action_mapping"), scene))
            waiting += [
                (named(way, scene), state) for way in dict.fromkeys(ways) if way and not way.startswith("__")
            ]


def _entered(scene: Fields, before: _State) -> _State:
    state = scene.inner("state")
    listed = state.each("characters")
    kept = before.characters if scene.flag("persist_characters") or not listed else ()
    characters = {each.text("id"): each for each in (*kept, *listed)}
    removed = scene.texts("removed_characters")
    present = tuple(each for name, each in characters.items() if name not in removed)
    if len(present) > MAX_ENTRIES:
        raise scene.error(f"it has over {MAX_ENTRIES} characters, which is the limit")
    return _State(state.text("unstructured") or before.text, present)


def _by_probe(actions: list[Fields]) -> list[list[Fields]]:
    """Actions that are each alone under their probe id are alternatives to one another."""
    probes = defaultdict(list)
    for action in actions:
        probes[action.text("probe_id")].append(action)
    lone = [own[0] for own in probes.values() if len(own) == 1]
    return [own for own in (*(own for own in probes.values() if len(own) > 1), lone) if own]
