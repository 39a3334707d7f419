from backscroll_scanner.reader_kit import plans


def test_a_todo_list_has_a_box_for_each_item():
    items = [
        {"content": "Weigh the flour", "status": "completed", "activeForm": "Weighing"},
        {"step": "Knead", "status": "in_progress"},
        {"description": "Bake"},
    ]
    assert plans.todo_list(items, "Bread") == "Bread\n\n[x] Weigh the flour\n[>] Knead\n[ ] Bake"


def test_a_question_lists_its_options():
    asked = {"question": "Which oven?", "options": [{"label": "Gas", "description": "Hot"}, "Wood"]}
    assert plans.questions_text([asked]) == "Which oven?\n- Gas: Hot\n- Wood"
    assert plans.option_labels(asked) == ["Gas", "Wood"]


def test_other_shapes_give_nothing():
    assert [plans.todo_list("soon"), plans.questions_text([{"options": 3}, 7])] == ["", ""]


def test_a_plan_is_named_by_its_heading_or_first_line():
    texts = ("Agreed:\n\n## Bake bread\nKnead.", "Bake bread\nKnead.", "")
    assert list(map(plans.plan_heading, texts)) == ["Bake bread", "Bake bread", ""]
