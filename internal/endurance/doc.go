// Package endurance has only tests. They run the real binary as a child process
// and kill, pause, starve and restart it, against stand-ins for GitHub and the
// model that fail at random.
//
// By default they are quick. `make endurance` runs them at full size.
package endurance
