// Package rust describes the Rust stack, as cargo builds it.
//
// Compiling runs a repository's code (build scripts, procedural macros), so
// every build has a target folder of its own. It starts as a copy of the
// dependencies, which were compiled beside stubs in place of the repository's source.
//
// Tests share a crate, and then a process, with delivered code. So they are
// compiled with a witness (witness/witness.rs) that binds their assertions and
// leaves a receipt for each test that reaches its end.
package rust
