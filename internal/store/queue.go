package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// wakeTopic is where River's workers listen for a wakeUp.
const wakeTopic = "river_insert"

func wakeUp(queue string) string { return fmt.Sprintf(`{"queue":%q}`, queue) }

// Task is a piece of work for one of the queues. It runs at least once.
type Task struct {
	Queue   string
	Payload any // travels as JSON

	begun bool // a process had it in hand, so it goes before those that are new
}

// encodedPayload is a payload that is JSON already.
type encodedPayload string

func (t Task) encoded() (Task, error) {
	if _, done := t.Payload.(encodedPayload); done {
		return t, nil
	}
	payload, err := json.Marshal(t.Payload)
	t.Payload = encodedPayload(payload)
	return t, err
}

// taskArgs holds the payload as a string, since PostgreSQL's JSON takes no NUL and a user's text may have one.
type taskArgs struct {
	Payload encodedPayload `json:"payload"`
}

func (taskArgs) Kind() string { return "task" }

// taskOf returns the task that a row of River's stands for.
func taskOf(row *rivertype.JobRow) (Task, error) {
	var args taskArgs
	err := json.Unmarshal(row.EncodedArgs, &args)
	return Task{Queue: row.Queue, Payload: args.Payload, begun: row.State == rivertype.JobStateRunning}, err
}

// Enqueue adds tasks that follow from no change.
func (s *Store) Enqueue(ctx context.Context, tasks ...Task) error {
	return s.commit(ctx, tasks, func(*sql.Tx) error { return nil })
}

func (s *Store) enqueue(ctx context.Context, tx *sql.Tx, tasks []Task) error {
	if len(tasks) == 0 {
		return nil
	}
	rows := make([]river.InsertManyParams, len(tasks))
	for i, task := range tasks {
		task, err := task.encoded()
		if err != nil {
			return err
		}
		options := &river.InsertOpts{Queue: task.Queue, MaxAttempts: maxAttempts, Priority: 2}
		if task.begun {
			options.Priority = 1
		}
		rows[i] = river.InsertManyParams{Args: taskArgs{task.Payload.(encodedPayload)}, InsertOpts: options}
	}
	_, err := s.inserter.InsertManyFastTx(ctx, tx, rows)
	return err
}

// Backlog counts a queue's tasks in one of River's states.
type Backlog struct {
	Queue, State string
	Tasks        int
}

// Backlogs counts the tasks that are not done, and those that were lately given up.
func (s *Store) Backlogs(ctx context.Context) ([]Backlog, error) {
	return collect(ctx, s.reads, func(rows *sql.Rows, b *Backlog) error { return rows.Scan(&b.Queue, &b.State, &b.Tasks) }, `
		SELECT queue, CAST(state AS TEXT), COUNT(*) FROM river_job
		WHERE state IN ('available', 'running', 'retryable', 'scheduled', 'discarded') GROUP BY queue, state`)
}
