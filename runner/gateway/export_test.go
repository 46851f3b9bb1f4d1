package gateway

import "time"

// Hurry shortens the backoff and sets how long a silent server is waited for.
func (m *Model) Hurry(silence time.Duration) {
	m.patience.firstDelay, m.patience.longestGap, m.patience.silence = time.Millisecond, time.Millisecond, silence
}

// Protocol returns the wire format that Open chose.
func (m *Model) Protocol() any { return m.protocol }
