package webhook

import (
	"maps"
	"slices"
)

// Subscriptions lists the kinds of event that the App must subscribe to: all that concern
// Fencepost, but for those about its installations, which every App gets and none may ask for.
func Subscriptions() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(actions)), func(kind string) bool { return kind == Installed || kind == InstalledOn })
}
