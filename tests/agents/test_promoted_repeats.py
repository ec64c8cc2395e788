def test_an_agent_that_loads_no_file_gets_a_rule_once_and_not_each_wording(machine, main):
    texts = ("Always use pnpm, never npm", "Install with pnpm instead of npm")
    ids = [machine.write(text, kind="convention") for text in texts]
    [change] = machine.call("promote", ids=ids[:1])["changes"]
    machine.call("promote", ids=ids[:1], agreed={change["path"]: change["seal"]})
    brief = main.spawn("Find out whether to install with pnpm or npm.").brief
    assert [brief.count(text) for text in texts] == [1, 0]
