package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/riverqueue/river/riverdriver"
)

// longestGivingWay keeps every queue moving through a flood of deliveries.
const longestGivingWay = 50 * time.Millisecond

// workersDriver lets deliveries go first where there is only one writer: GitHub waits for an answer, and not for the work.
func (s *Store) workersDriver() riverdriver.Driver[*sql.Tx] {
	if s.backend.shared() {
		return s.backend
	}
	return givingWay{s.backend, &s.intake}
}

type givingWay struct {
	riverdriver.Driver[*sql.Tx]
	intake *batcher
}

func (d givingWay) GetExecutor() riverdriver.Executor {
	return fetchesGivingWay{d.Driver.GetExecutor(), d.intake}
}

type fetchesGivingWay struct {
	riverdriver.Executor
	intake *batcher
}

func (e fetchesGivingWay) JobGetAvailable(ctx context.Context, params *riverdriver.JobGetAvailableParams) (*riverdriver.JobGetAvailableResult, error) {
	e.intake.awaitLull(ctx, longestGivingWay)
	return e.Executor.JobGetAvailable(ctx, params)
}
