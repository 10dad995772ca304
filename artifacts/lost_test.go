package artifacts

import "path"

func (c client) problems(repair bool) (paths string) {
	for _, problem := range get(c.Verify(c.ctx, repair))(c.t).Problems {
		paths += problem.Path + " "
	}
	return paths
}

func (c client) gcRefuses(want string) {
	c.t.Helper()
	before := len(c.keys(objectsFolder, runsFolder))
	_, err := c.Collect(c.ctx, Policy{Keep: 1})
	failsWith(c.t, err, want)
	equal(c.t, "files", len(c.keys(objectsFolder, runsFolder)), before)
}

func testLost(c client) {
	m := c.build(refOf("a"), 1)
	tagged := c.save("p", Complete, 0, m)
	c.save("p", Complete, 1)
	must(c.t, c.Tag(c.ctx, "p", "paper", tagged.ID, false))
	failsWith(c.t, c.Tag(c.ctx, "p", "paper.attrs", tagged.ID, true), "cannot be a tag")

	must(c.t, c.bucket.Delete(c.ctx, m.manifestKey()))
	equal(c.t, "a lost manifest", c.problems(true), m.manifestKey()+" ")
	equal(c.t, "restored", c.lookup("a").Content, m.Content)

	must(c.t, c.bucket.Put(c.ctx, tagKey("p", "paper"), nil))
	equal(c.t, "an emptied tag", c.problems(false), "tags/p/paper ")
	c.gcRefuses("pipeline tag paper --delete")

	must(c.t, c.Tag(c.ctx, "p", "paper", tagged.ID, true))
	must(c.t, c.bucket.Delete(c.ctx, path.Join(runFolder("p", tagged.ID), recordName)))
	equal(c.t, "a lost record", c.problems(true), "tags/p/paper ")
	c.gcRefuses(tagged.ID + " is missing")
	must(c.t, c.Untag(c.ctx, "p", "paper"))
	equal(c.t, "artifacts removed", len(c.collect(Policy{}).Artifacts), 1)
}

func testLostLatest(c client) {
	c.save("p", Complete, 0)
	second, third := c.save("p", Complete, 1), c.save("p", Complete, 2, c.build(refOf("a"), 1))
	c.save("p", Failed, 3)
	must(c.t, c.bucket.Delete(c.ctx, "latest/p"))
	equal(c.t, "latest", get(c.Resolve(c.ctx, "p", "latest"))(c.t).ID, third.ID)
	equal(c.t, "runs to remove", len(c.collect(Policy{Keep: 1, DryRun: true}).Runs), 2)
	must(c.t, c.Refresh(c.ctx, third))
	equal(c.t, "the link", get(c.pointedAt(c.ctx, "p"))(c.t), third.ID)

	must(c.t, c.bucket.Delete(c.ctx, path.Join(runFolder("p", third.ID), recordName)))
	c.gcRefuses("verify --repair")
	equal(c.t, "a lost record", c.problems(true), "latest/p ")
	equal(c.t, "the link", get(c.pointedAt(c.ctx, "p"))(c.t), second.ID)
	c.isSound()
}
