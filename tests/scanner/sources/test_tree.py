from backscroll_scanner.sources.files import LocalFiles
from backscroll_scanner.sources.tree import Tree


def test_guesses_beneath_a_missing_folder_cost_one_look_until_it_appears(tmp_path):
    tree, top = Tree(LocalFiles()), tmp_path.as_posix()
    (tmp_path / "here").mkdir()
    guesses = [f"{top}/here/apps/{name}/chats" for name in "abc"]
    assert not any(tree.probe(top, path) for path in guesses)
    assert list(tree.statted) == [f"{top}/here/apps"]
    (tmp_path / "here/apps/b/chats").mkdir(parents=True)
    assert tree.look_again(list(tree.statted))
    assert [path for path in guesses if tree.probe(top, path)] == [guesses[1]]
