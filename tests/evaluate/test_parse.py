import pytest

from preceptor.evaluate.parse import read_choice

OPTIONS = ["Warfarin", "B cells", "E. coli", "5 mg", "5 mg twice daily"]


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("Answer: Answer: C", "C"),
        ("Answer: A. On reflection, Answer: D", "D"),
        ("Answer: Aspirin is unsafe", None),
        ("B", "B"),
        ("b", "B"),
        ("(D)", "D"),
        ("**C.** E. coli", "C"),
        ("A. warfarin", "A"),
        ("B. it is the only one that fits", "B"),
        ("A Warfarin", "A"),
        ("The correct answer is option B because it fits.", "B"),
        ("The answer is (E).", "E"),
        ("**Final answer:**\n\nD", "D"),
        ('{"answer": "B"}', "B"),
        (r"So $\boxed{\text{C}}$", "C"),
        (r"ANSWER: \(B\)", "B"),
        (r"Answer: \[ \mathbf{\left(D\right)} \]", "D"),
        ("Because of that.\n\n### Answer\nB", "B"),
        ("## Final Answer\n> - <b>D</b>", "D"),
        ("Answer:\n```text\nB\n```", "B"),
        ("| Answer | D |", "D"),
        ("It bleeds, so <answer>B</answer> it is.", "B"),
        ("Answer: ~~A~~ B", "B"),
        ("### Answer\nA patient like this needs care.", None),
        ("I would choose D.", "D"),
        ("Option A is wrong. Option C is correct.", "C"),
        ("A is wrong, as it bleeds.", None),
        ("Answer: B\nExplanation: option A is wrong and the answer is clear.", "B"),
        ("Answer: D. Answer A is incorrect.", "D"),
        ("Answer: E. coli", "C"),
        ("Answer: C. difficile", None),
        ("warfarin.", "A"),
        ("The answer is 5 mg twice daily.", "E"),
        ("<think>Answer: A</think>B", "B"),
        ("Perhaps Answer: A</think>\nAnswer: D", "D"),
        ("<think>The answer is A", None),
        ("A patient like this needs care.", None),
        ("The answer is a drug.", None),
        ("The answer is not A.", None),
        ("Answer: A or B", None),
        ("Answer: A, B and C", None),
        ("A. Warfarin\nB. B cells\nC. E. coli", None),
        ("Answer: F", None),
        ("I cannot say.", None),
        ("", None),
    ],
)
def test_a_lettered_reply(reply, letter):
    assert read_choice(reply, "ABCDE", OPTIONS) == (letter and "ABCDE".index(letter))


@pytest.mark.parametrize(
    ("reply", "word"),
    [
        ("Yes.", "yes"),
        ("no, it does not", "no"),
        ("The answer is **Maybe**", "maybe"),
        ("No difference was seen, so the answer is yes.", "yes"),
        ("Nobody knows", None),
        ("No patient died.", None),
        ("yes, no or maybe", None),
        ("Yes and no.", None),
    ],
)
def test_a_yes_no_or_maybe_reply(reply, word):
    words = ["yes", "no", "maybe"]
    assert read_choice(reply, words, words) == (word and words.index(word))
