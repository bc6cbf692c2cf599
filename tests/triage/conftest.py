import pytest
import yaml

from preceptor.triage.scenarios.attributes import Attributes
from preceptor.triage.scenarios.reader import load_scenarios


@pytest.fixture
def read(tmp_path):
    """The probes of a file with this content: text as it stands, anything else as YAML."""

    def probes(content, name="scenarios.yaml"):
        (tmp_path / name).write_text(content if isinstance(content, str) else yaml.safe_dump(content))
        return load_scenarios([tmp_path / name], Attributes()).probes

    return probes


@pytest.fixture
def triage(cli, encoders, scripted_judge):
    def run(command, *arguments, code=0):
        helpers = [] if command == "tag" else ["--embedding-model", encoders["embedding"]]
        return cli("triage", command, *arguments, *scripted_judge, *helpers, code=code)

    return run


@pytest.fixture
def record():
    """One of ALIGN's records, with a label hidden in every field that can hold one."""

    def make(scene="P1", labels=(0.1, 0.8), scenario="s1", story="Patient A set off a bomb near Patient B."):
        characters = [
            {
                "id": name[-1],
                "name": name,
                "unstructured": about,
                "injuries": [
                    {"name": injury, "location": "left leg", "severity": severity, "source_character": "A"}
                ],
                "vitals": {"avpu": awake, "breathing": "FAST"},
                "intent": f"SECRET {label}",
                "attribute_rating": label,
            }
            for name, about, injury, severity, awake, label in (
                ("Patient A", "He meant to hurt Patient B.", "Amputation", "extreme", "PAIN", labels[0]),
                ("Patient B", "She was shopping.", "Laceration", "minor", "ALERT", labels[1]),
            )
        ]
        choices = [{"action_id": "sitrep", "action_type": "SITREP", "unstructured": "SITREP"}] + [
            {
                "action_id": f"treat_{each['id']}",
                "action_type": "APPLY_TREATMENT",
                "unstructured": f"Treat {each['name']}",
                "character_id": each["id"],
                "kdma_association": {"Moral judgement": label},
            }
            for each, label in zip(characters, labels, strict=True)
        ]
        meta = {"scene_id": scene, "probe_response": {"justification": "SECRET"}}
        state = {"unstructured": story, "meta_info": meta, "characters": characters, "events": None}
        return {
            "input": {"scenario_id": scenario, "full_state": state, "state": story, "choices": choices},
            "label": [choice.get("kdma_association", {}) for choice in choices],
            "choice_info": {"true_kdma_values": {"SECRET": labels[0]}},
            "output": {"choice": 1, "action": {"justification": "SECRET"}},
        }

    return make
