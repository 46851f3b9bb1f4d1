// Package app is the GitHub front of the runner: labels become jobs, and records
// become branches, comments and checks.
//
// It has three goals. A commit that the host refused never gets a passing
// check. Nothing is spent on a stranger's word. And whatever fails on the way, a
// job that was shown on GitHub ends there too, with each thing said once.
//
// The way of an event:
//
//   - app.go wires the intake to four queues, and events.go sorts deliveries.
//   - label.go decides whether a label starts a job, and terms.go, writs.go and
//     pin.go freeze what the job works from, with package shown reading the issue.
//   - run.go runs the job and appends its events to the record. stop.go ends it early.
//   - publish.go brings GitHub up to date with a record, in keyed steps that can
//     be repeated, so an outage delays the comments and not the work. open.go has
//     the steps for a job's start, and ending.go and delivery.go those for its end.
//   - assent.go takes the one command, for a job that waits to start or to deliver.
//
// The way of a head that no job delivered:
//
//   - heads.go takes a pull request's events, groups.go a merge queue's, and
//     pull_label.go the label that has anyone's pull request judged.
//   - settle.go gives a commit its check. history.go finds the writers' work in it;
//     with none it is ordinary, and proposals.go checks the settings that it changes.
//   - A docket is a judged pull request's terms and notes. weigh.go works out a commit's
//     standing on each: ledger.go replays pushes.go's pushes to learn what the fenced
//     files should hold, opinion.go whether the work has approval, and judged.go runs the fence.
//   - goon.go and carry.go start the next job from a branch that people have moved.
//
// Package gh makes every call to GitHub, and mirror.go every git transfer.
package app
