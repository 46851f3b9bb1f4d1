package services

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
)

var postgres = server{"PostgreSQL", []string{"postgres"}, "/usr/lib/postgresql/*/bin /usr/pgsql-*/bin /usr/local/pgsql/bin", "postgresql"}

const (
	// freshData is a data folder that no repository's code has touched. Each sandbox works on a copy.
	freshData = "/fencepost/postgres"
	liveData  = sandbox.ServiceFolder + "/postgres"

	// Any password is taken, so that one written in an application's settings works too.
	initialise = `"$1/initdb" --pgdata=` + freshData + ` --username=postgres --auth=trust --encoding=UTF8 --locale=C.UTF-8 --wal-segsize=1 --no-sync &&
		"$1/postgres" --single -F -D ` + freshData + ` -c exit_on_error=on postgres`

	// The data is thrown away, so nothing is done to keep it safe.
	startPostgres = `cp -R ` + freshData + ` ` + liveData + ` && chmod 700 ` + liveData + ` &&
		exec "$SERVER" -D ` + liveData + ` -p %d -k /tmp -h localhost -F -c synchronous_commit=off -c full_page_writes=off -c max_wal_size=256MB`

	// The port opens a moment before the server takes clients.
	postgresReady = `grep -q '^ready' ` + liveData + `/postmaster.pid`
)

func preparePostgres(ctx context.Context, host *stack.Host, d config.Service, service *stack.Service) error {
	program, tools, err := postgres.find(ctx, host)
	if err != nil {
		return err
	}
	statements := statementsFor(d)
	data, err := host.Install("postgres", stack.Digest(program, tools.Version, initialise, statements), func(dir string) error {
		host.Progress("Initialising PostgreSQL")
		output, ok, err := run(ctx, host, tools, sandbox.Spec{
			Args:   []string{"sh", "-c", initialise, "sh", filepath.Dir(program)},
			Stdin:  strings.NewReader(statements),
			Mounts: []sandbox.Mount{{Source: dir, Target: freshData, Writable: true}},
		})
		if err == nil && !ok {
			return fault.New("PostgreSQL could not make a database.").Then("%s", postgres.remedy()).With(output)
		}
		return err
	})
	if err != nil {
		return err
	}
	tools.Mounts = append(tools.Mounts, sandbox.Mount{Source: data, Target: freshData})
	tools.Env = []string{
		"DATABASE_URL=" + address("postgresql", url.UserPassword(d.User, d.Password), d.Port, d.Database),
		"PGHOST=" + loopback, "PGPORT=" + strconv.Itoa(d.Port), "PGDATABASE=" + d.Database, "PGUSER=" + d.User, "PGPASSWORD=" + d.Password,
	}
	host.Provide(tools)
	service.Command, service.Ready = fmt.Sprintf(startPostgres, d.Port), postgresReady
	service.Env, service.Remedy = []string{"SERVER=" + program}, postgres.remedy()
	return nil
}

// statementsFor makes the user a superuser, as test runners create databases and extensions. Checked names hold no quote.
func statementsFor(d config.Service) string {
	verb := "CREATE"
	if d.User == "postgres" {
		verb = "ALTER"
	}
	statements := fmt.Sprintf("%s ROLE \"%s\" SUPERUSER LOGIN PASSWORD '%s'\n", verb, d.User, strings.ReplaceAll(d.Password, "'", "''"))
	if d.Database != "postgres" {
		statements += fmt.Sprintf("CREATE DATABASE \"%s\" OWNER \"%s\"\n", d.Database, d.User)
	}
	return statements
}
