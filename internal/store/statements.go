package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"strings"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	keptStatements = 256
	// longestKept leaves out the statements that have a list written into them, and seldom come twice.
	longestKept = 8 << 10
)

// opaqueLimits changes no result. SQLite plans a statement anew each time its LIMIT is bound, unless that is an expression.
var opaqueLimits = strings.NewReplacer("LIMIT ?", "LIMIT +?", "LIMIT $", "LIMIT +$")

// reusing opens connections that keep their prepared statements. SQLite takes
// longer to parse one of River's than to run it, and its driver keeps none.
type reusing struct{ driver.Connector }

func (r reusing) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := r.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	idle, _ := simplelru.NewLRU[string, fullStmt](keptStatements, nil) // fails only for a size below one
	return &reusingConn{conn.(preparingConn), idle}, nil
}

// preparingConn hides the driver's ways to run a query at once, so that database/sql prepares each.
type preparingConn interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.ConnBeginTx
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

type fullStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// reusingConn needs no lock: database/sql uses a connection and its statements from one goroutine at a time.
type reusingConn struct {
	preparingConn
	idle *simplelru.LRU[string, fullStmt] // by query; one that is in use is not here
}

func (c *reusingConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	if kept, ok := c.idle.Peek(query); ok {
		c.idle.Remove(query)
		return reusedStmt{kept, c, query}, nil
	}
	stmt, err := c.preparingConn.PrepareContext(ctx, opaqueLimits.Replace(query))
	if err != nil || len(query) > longestKept {
		return stmt, err
	}
	return reusedStmt{stmt.(fullStmt), c, query}, nil
}

func (c *reusingConn) Close() (err error) {
	for _, stmt := range c.idle.Values() {
		err = errors.Join(err, stmt.Close())
	}
	return errors.Join(err, c.preparingConn.Close())
}

type reusedStmt struct {
	fullStmt
	conn  *reusingConn
	query string
}

// Close gives the statement back to its connection.
func (s reusedStmt) Close() (err error) {
	idle := s.conn.idle
	if idle.Contains(s.query) {
		return s.fullStmt.Close()
	}
	if idle.Len() == keptStatements {
		_, oldest, _ := idle.RemoveOldest()
		err = oldest.Close()
	}
	idle.Add(s.query, s.fullStmt)
	return err
}
