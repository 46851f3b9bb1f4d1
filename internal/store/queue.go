package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"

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

// encodedArgs is a payload as River stores it.
type encodedArgs string

func (t Task) encoded() (Task, error) {
	if _, done := t.Payload.(encodedArgs); done {
		return t, nil
	}
	payload, err := json.Marshal(t.Payload)
	if err != nil {
		return t, err
	}
	args, err := json.Marshal(taskArgs{string(payload)})
	t.Payload = encodedArgs(args)
	return t, err
}

// taskArgs holds the payload as a string, since PostgreSQL's JSON takes no NUL and a user's text may have one.
type taskArgs struct {
	Payload string `json:"payload"`
}

func (taskArgs) Kind() string { return "task" }

// taskOf returns the task that a row of River's stands for.
func taskOf(row *rivertype.JobRow) Task {
	return Task{Queue: row.Queue, Payload: encodedArgs(row.EncodedArgs), begun: row.State == rivertype.JobStateRunning}
}

// Enqueue adds tasks that follow from no change.
func (s *Store) Enqueue(ctx context.Context, tasks ...Task) error {
	return s.commit(ctx, tasks, func(*sql.Tx) error { return nil })
}

// enqueue writes River's rows itself. River's own insert sends them through SQLite's JSON functions, which
// was half of a delivery's commit, and drops a wake-up that follows closely on another.
func enqueue(ctx context.Context, tx *sql.Tx, tasks []Task) error {
	for some := range slices.Chunk(tasks, largestBatch) {
		query := []byte(`INSERT INTO river_job (kind, max_attempts, queue, priority, args) VALUES `)
		args := []any{taskArgs{}.Kind(), maxAttempts}
		for _, task := range some {
			task, err := task.encoded()
			if err != nil {
				return err
			}
			priority := 2
			if task.begun {
				priority = 1
			}
			args = append(args, task.Queue, string(task.Payload.(encodedArgs)))
			query = fmt.Appendf(query, "($1, $2, $%d, %d, $%d),", len(args)-1, priority, len(args))
		}
		if _, err := tx.ExecContext(ctx, string(query[:len(query)-1]), args...); err != nil {
			return err
		}
	}
	return nil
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
