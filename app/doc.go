// Package app is the GitHub front of the runner: labels become jobs, and records
// become branches, comments and checks.
//
// It has three goals. A commit that the host refused never gets a passing
// check. Nothing is spent on a stranger's word. And whatever fails on the way, a
// job that was shown on GitHub ends there too, with each thing said once.
//
// The way of a job:
//
//   - app.go wires the intake to the queues, and events.go sorts deliveries.
//   - label.go decides whether a label starts a job, and terms.go, writs.go and
//     pin.go freeze what the job works from, with package shown reading the issue.
//   - line.go holds it until there is a worker and a budget for it. run.go runs it,
//     or takes it up after a crash, and appends its events to the record.
//   - publish.go brings GitHub up to date with a record, in keyed steps that can
//     be repeated, so an outage delays the comments and not the work. open.go has
//     the steps for a job's start, and ending.go, delivery.go and sign.go those for its end.
//   - commands.go takes comments, reviews and buttons. Terms never change, so
//     draft.go, revise.go, retry.go and ci.go each end the job, and follow.go admits the next.
//
// The way of a pull request's head:
//
//   - heads.go and groups.go hear that one has moved, and settle.go gives it its check.
//   - weigh.go decides whether it is ordinary, waits for a person, or needs a verdict,
//     which judged.go gets as a job with no writer. ledger.go works out who changed
//     each fenced file, and opinion.go whether the work has had its review.
//     allowance.go bounds what heads spend on models.
//   - proposals.go checks the settings and writs that an ordinary one changes.
//
// Package gh makes every call to GitHub, and mirror.go every git transfer.
// Package pages serves the job pages, and package setup registers the App.
package app
