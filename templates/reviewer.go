package templates

import (
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
)

// maxBriefPatch is the longest diff that a brief holds, in bytes.
const maxBriefPatch = 60 << 10

// ReviewBriefData is what a reviewer is told. The writer's account is no part of it.
type ReviewBriefData struct {
	Wanted
	Baseline fence.Baseline
	Verdict  fence.Verdict
	Patch    string
	Open     []record.Finding // of the review before
}

// ReviewBrief returns what a reviewer is to look for, and in what.
func ReviewBrief(data ReviewBriefData) string {
	if len(data.Patch) > maxBriefPatch {
		data.Patch = "" // a part would be taken for the whole
	}
	return form{}.render("review brief", struct {
		ReviewBriefData
		Findings   *findings
		ChangeFile string
	}{data, findingsOf(&data.Verdict), fence.ChangeFile})
}
