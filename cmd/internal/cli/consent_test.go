//go:build unix

package cli_test

import "testing"

func TestDifferingConfigsNeedATypedYes(t *testing.T) {
	d := newDesk(t)
	d.environ = append(d.environ, "KLOI_CONFIG=config.star")
	d.start("apply --all --yes -c other.star").answer("Go on with config.star?", "\r").ends(1, "nothing was changed")
	d.start("plan -c other.star").ends(0, "not other.star", "3 to create.")
	d.start("apply --all --yes -c other.star").answer("Go on with config.star?", "yes\r").ends(0, "3 created")
}

func TestYesAsksNothingEvenAtATerminal(t *testing.T) {
	d := newDesk(t)
	d.start("apply --all --yes").ends(0, "3 created")
	d.start("apply --all --yes --var bucket=second").ends(1, "--allow-data-loss")
}

func TestDestroyWithNoNamesAsksAboutEveryStack(t *testing.T) {
	d := newDesk(t)
	d.start("apply --all --yes").ends(0, "3 created")
	d.start("destroy").answer("Delete these 3 stacks?", "n\r").ends(1, "nothing was changed")
	d.start("destroy").answer("Delete these 3 stacks?", "y\r").ends(0, "3 deleted")
	d.start("delete").ends(1, "there is no stack to delete")
}

func TestPickingNothingIsNotPickingAll(t *testing.T) {
	d := newDesk(t)
	d.start("apply --all --yes").ends(0, "3 created")
	d.start("delete --yes").answer("CREATE_COMPLETE", "\r\x1b").ends(1, "no stack was picked")
	d.start("plan").ends(0, "3 unchanged")
}
