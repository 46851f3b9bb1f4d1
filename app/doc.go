// Package app is the GitHub front of the runner: labels become jobs, and records
// become branches, comments and checks.
//
// It has three goals. A commit that the host refused never gets a passing
// check. Nothing is spent on a stranger's word. And whatever fails on the way, a
// job that was shown on GitHub ends there too, with each thing said once.
//
// Files are named for the stage that they belong to. The way of a job:
//
//   - app.go wires the intake to the queues, and events.go sorts deliveries.
//   - issue_* hear of a label, an edit or a closing, and terms* freeze what a job works from.
//   - queue_* hold it until there is a worker and a budget. job_* run it, or take it
//     up after a crash, and append its events to the record.
//   - publish* bring GitHub up to date with a record, in keyed steps that can be
//     repeated, so an outage delays the comments and not the work.
//   - command* take comments, reviews and buttons. Terms never change, so whatever
//     steers a job ends it, and job_succession.go admits the next.
//
// The way of a pull request's head:
//
//   - pull_* keep a judged pull request's docket: its terms, pushes, questions and assents.
//   - head_events.go and merge_group.go hear that a head has moved, and head_check.go gives it its check.
//   - The other head_* decide whether it is ordinary, waits for a person, or needs a
//     verdict, which job_judging.go gets as a job with no writer.
//
// Package gh makes every call to GitHub, and job_mirror.go every git transfer. Packages
// shown and pin read an issue, ledger works out who changed each fenced file, and proposal
// checks changes to settings and writs. Packages pages, setup, admin and workdisk serve the operator.
package app
