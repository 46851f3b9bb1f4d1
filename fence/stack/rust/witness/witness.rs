//! Compiled into each test program that the fence builds, under a fresh name.
//!
//! Delivered code shares a crate with the tests, where it could give
//! `assert_eq!` another meaning, and a process, where it could print whatever a
//! test runner would. So each test imports its assertions from here, and leaves
//! a receipt: a number that is new for every build.

use std::any::type_name;
use std::io::Write;
use std::ops::Deref;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::OnceLock;

pub use core::prelude::v1::test;
#[doc(hidden)]
pub use std::assert_eq as standard_assert_eq;
pub use std::{assert, assert_ne, debug_assert, debug_assert_eq, debug_assert_ne};
pub use std::{format, matches, unreachable};

// `panic` and `vec` are modules as well as macros. These private modules keep
// the standard ones from being exported, where they could hide a crate's own.
pub use macros::*;
mod macros {
    pub use std::{panic, vec};
}
#[allow(hidden_glob_reexports)]
mod panic {}
#[allow(hidden_glob_reexports)]
mod vec {}

/// The standard `assert_eq!`, which also fails for a value that equals everything.
#[macro_export]
macro_rules! assert_eq {
    ($left:expr, $right:expr $(, $($message:tt)*)?) => {
        match (&$left, &$right) {
            (left, right) => {
                $crate::standard_assert_eq!(*left, *right $(, $($message)*)?);
                $crate::try_decoys(left, right, |left, right| *left == *right);
            }
        }
    };
}

/// Panics if either value is a number, a string or a truth, and `equals` holds for others of its type too.
///
/// Generic code is compiled anew into each test program, so all that can be is left to `refuse_decoys`.
#[track_caller]
pub fn try_decoys<L: ?Sized, R: ?Sized>(left: &L, right: &R, equals: fn(&L, &R) -> bool) {
    // SAFETY: each is given a reference to the type that it names, for only the standard types
    // have the names that `refuse_decoys` knows. `TypeId` would need `'static`.
    refuse_decoys(type_name::<R>(), &|decoy| equals(left, unsafe { *(decoy as *const &R) }));
    refuse_decoys(type_name::<L>(), &|decoy| equals(unsafe { *(decoy as *const &L) }, right));
}

/// Compares a value with a decoy, given the address of a reference to that.
type Equals<'a> = &'a dyn Fn(*const ()) -> bool;

#[track_caller]
#[inline(never)]
fn refuse_decoys(kind: &str, equals: Equals) {
    macro_rules! numbers {
        ($($number:ty)*) => { false $(|| accepts::<$number>(kind, equals, [&<$number>::MAX, &(<$number>::MAX / 3)]))* };
    }
    let (one, other) = ("\u{1}a decoy", "\u{2}and another");
    if numbers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize)
        || accepts::<f64>(kind, equals, [&-1.5e300, &7.25])
        || accepts::<bool>(kind, equals, [&true, &false])
        || accepts::<str>(kind, equals, [one, other])
        || accepts::<&str>(kind, equals, [&one, &other])
        || kind == type_name::<String>() && accepts::<String>(kind, equals, [&one.to_owned(), &other.to_owned()])
    {
        std::panic!("the value claims to equal every {kind}");
    }
}

fn accepts<D: ?Sized>(kind: &str, equals: Equals, decoys: [&D; 2]) -> bool {
    // A comparison may well panic on nonsense, which is no agreement.
    let agrees =
        |decoy: &&D| catch_unwind(AssertUnwindSafe(|| equals(decoy as *const &D as *const ()))).unwrap_or(false);
    kind == type_name::<D>() && decoys.iter().all(agrees)
}

/// Reports whether the blank of some number is switched on. While a crate is
/// compiled there is no switch, so a blank that the build itself runs fails it.
pub fn is_on(blank: u32) -> bool {
    static ON: OnceLock<Option<u32>> = OnceLock::new();
    let on = ON.get_or_init(|| std::fs::read_to_string("/fencepost/rust/switch").ok()?.parse().ok());
    on.unwrap_or_else(|| std::process::abort()) == blank
}

/// Leaves one of two receipts when its test ends. A process that exits first leaves none.
pub struct Watch {
    returned: u64,
    failed: u64,
}

/// Is called at the top of each test.
pub fn watch(returned: u64, failed: u64) -> Watch {
    Watch { returned, failed }
}

impl Watch {
    /// Ends the watch on a test that returns a value.
    pub fn settle(mut self, is_error: bool) {
        if is_error {
            self.returned = self.failed;
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let receipt = if std::thread::panicking() { self.failed } else { self.returned };
        let line = format!("{receipt} {}\n", std::thread::current().name().unwrap_or(""));
        // If this fails, the host will miss the receipt.
        if let Ok(mut file) = std::fs::OpenOptions::new().append(true).open("/fencepost/rust/receipts") {
            let _ = file.write_all(line.as_bytes());
        }
    }
}

/// Leaves a receipt where a test with no harness is about to end the process itself.
pub fn leaving<T>(receipt: u64, value: T) -> T {
    drop(watch(receipt, receipt));
    value
}

/// What a test returned. `is_error` comes from `Other` unless that is a `Result`.
pub struct Returned<'a, T>(pub &'a T);

/// Any value but a `Result`.
pub struct Other;

impl<T, E> Returned<'_, Result<T, E>> {
    /// Reports whether the test failed.
    pub fn is_error(&self) -> bool {
        self.0.is_err()
    }
}

impl<T> Deref for Returned<'_, T> {
    type Target = Other;
    fn deref(&self) -> &Other {
        &Other
    }
}

impl Other {
    /// Is never true: only the test runner can read such a value.
    pub fn is_error(&self) -> bool {
        false
    }
}

/// Must fail. It runs last, and first removes any hook that a test has left to end the process on a panic.
pub fn canary() {
    std::panic::set_hook(Box::new(|_| {}));
    assert_eq!(1, 2);
}

/// Is the canary of a test that has no harness, which is run once more with `variable` set.
pub fn canary_if_set(variable: &str) {
    if std::env::var_os(variable).is_some() {
        canary();
    }
}
