package app

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const scrapeTimeout = 5 * time.Second

// metrics counts what this process does. No label holds a user's text.
type metrics struct {
	registry     *prometheus.Registry
	deliveries   *prometheus.HistogramVec
	tasks        *prometheus.HistogramVec
	endings      *prometheus.CounterVec
	resumes      prometheus.Counter
	redeliveries prometheus.Counter
}

func newMetrics(a *App) *metrics {
	m := &metrics{
		registry: prometheus.NewRegistry(),
		deliveries: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "fencepost_delivery_seconds", Help: "How long deliveries took to answer, by status.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 8),
		}, []string{"code"}),
		tasks: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "fencepost_task_seconds", Help: "How long tasks ran, by queue and by whether they are done or will be tried again.",
			Buckets: prometheus.ExponentialBuckets(0.01, 4, 10),
		}, []string{"queue", "result"}),
		endings:      prometheus.NewCounterVec(prometheus.CounterOpts{Name: "fencepost_jobs_ended_total", Help: "Jobs that ended, by outcome."}, []string{"outcome"}),
		resumes:      prometheus.NewCounter(prometheus.CounterOpts{Name: "fencepost_jobs_resumed_total", Help: "Jobs that went on after an interruption."}),
		redeliveries: prometheus.NewCounter(prometheus.CounterOpts{Name: "fencepost_redeliveries_total", Help: "Missed deliveries that were asked for again."}),
	}
	m.registry.MustRegister(m.deliveries, m.tasks, m.endings, m.resumes, m.redeliveries, gauges{a},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Metrics serves Prometheus's format. It belongs on a port that the public cannot reach.
func (a *App) Metrics() http.Handler {
	return promhttp.HandlerFor(a.metrics.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

func (m *metrics) countDeliveries(next http.Handler) http.Handler {
	return promhttp.InstrumentHandlerDuration(m.deliveries, next)
}

func (m *metrics) timeTasks(queue string, do func(context.Context, []byte) error) func(context.Context, []byte) error {
	return func(ctx context.Context, payload []byte) error {
		began, result := time.Now(), "done"
		err := do(ctx, payload)
		if err != nil {
			result = "again"
		}
		m.tasks.WithLabelValues(queue, result).Observe(time.Since(began).Seconds())
		return err
	}
}

var (
	tasksGauge    = prometheus.NewDesc("fencepost_tasks", "Tasks in the database, by queue and state.", []string{"queue", "state"}, nil)
	jobsGauge     = prometheus.NewDesc("fencepost_jobs", "Jobs in the database that are held, queued or running.", []string{"state"}, nil)
	spentGauge    = prometheus.NewDesc("fencepost_spent_dollars", "What all jobs have cost in the last 24 hours.", nil, nil)
	databaseGauge = prometheus.NewDesc("fencepost_database_up", "Whether the database answered this scrape.", nil, nil)
	diskGauge     = prometheus.NewDesc("fencepost_disk_bytes", "This machine's mirrors and cache when last tidied, and its free space.", []string{"of"}, nil)
)

// gauges reads the state of things at each scrape.
type gauges struct{ *App }

func (gauges) Describe(to chan<- *prometheus.Desc) {
	for _, gauge := range []*prometheus.Desc{tasksGauge, jobsGauge, spentGauge, databaseGauge, diskGauge} {
		to <- gauge
	}
}

func (g gauges) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	set := func(gauge *prometheus.Desc, value float64, labels ...string) {
		to <- prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, value, labels...)
	}
	if g.disk != nil {
		free, _ := g.disk.Free()
		mirrors, cache := g.disk.Sizes()
		set(diskGauge, float64(free), "free")
		set(diskGauge, float64(mirrors), "mirrors")
		set(diskGauge, float64(cache), "cache")
	}
	backlogs, noBacklogs := g.store.Backlogs(ctx)
	inLine, noLine := g.store.InLine(ctx)
	ledger, noLedger := g.store.Ledger(ctx, 0)
	if errors.Join(noBacklogs, noLine, noLedger) != nil {
		set(databaseGauge, 0)
		return
	}
	set(databaseGauge, 1)
	set(spentGauge, ledger.All.Spent)
	for _, b := range backlogs {
		set(tasksGauge, float64(b.Tasks), b.Queue, b.State)
	}
	for state, n := range inLine {
		set(jobsGauge, float64(n), state)
	}
}
