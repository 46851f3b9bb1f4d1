package agent

import (
	"bytes"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/runner/harness/toolbox"
)

// maxLineBytes bounds a line of the program's output. Of a longer one, only the start is read.
const maxLineBytes = 1 << 20

// log is a turn's transcript, which the program's output and the host's tools both add to.
type log struct {
	mu         sync.Mutex
	transcript harness.Transcript
	progress   func(string)
}

func (l *log) add(kind record.EntryKind, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.transcript.Add(kind, text)
}

func oneAtATime(progress func(string)) func(string) {
	var mu sync.Mutex
	return func(line string) {
		mu.Lock()
		defer mu.Unlock()
		progress(line)
	}
}

// heard is what a program's output has shown. Like the output, it is untrusted.
type heard struct {
	spoke     bool // the model said or called something
	answered  bool
	lastWords string
}

// output reads a program's events as it prints them, one a line.
type output struct {
	heard
	read func(gjson.Result) []Event
	log  *log
	over func()
	line []byte
	// onShell is set when the program must have no shell, and strayed once it has shown one.
	onShell func()
	strayed bool
}

func (o *output) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		o.line = append(o.line, part[:min(len(part), maxLineBytes-len(o.line))]...)
		if bytes.HasSuffix(part, []byte("\n")) {
			for _, event := range o.read(gjson.ParseBytes(o.line)) {
				o.note(event)
			}
			o.line = o.line[:0]
		}
	}
	return len(p), nil
}

func (o *output) note(e Event) {
	switch {
	case e.Said != "":
		o.spoke, o.lastWords = true, e.Said
		o.log.add(record.ModelEntry, e.Said)
	case e.Call != nil:
		o.spoke = true
		o.log.progress(toolbox.Label(*e.Call))
		o.log.add(record.CallEntry, e.Call.Name+" "+e.Call.Arguments)
	case e.Shell:
		if o.onShell != nil {
			o.strayed = true
			o.onShell()
		}
	case e.Over:
		o.spoke, o.answered = o.spoke || e.Answered, e.Answered
		o.over()
	default:
		o.log.add(record.ResultEntry, e.Result)
	}
}
