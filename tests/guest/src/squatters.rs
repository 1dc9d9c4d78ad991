//! Items that occupy the prelude's names, and any that a pattern compiler might give to its own items and locals.
#![allow(dead_code, non_upper_case_globals, unused_macros)]

macro_rules! squat {
    (types: $($type:ident)*; modules: $($module:ident)*; constants: $($constant:ident)*; macros: $($macro:ident)*;) => {
        $(pub(crate) struct $type;)*
        $(pub(crate) mod $module {})*
        $(pub(crate) const $constant: u32 = 7;)*
        $(macro_rules! $macro { (squatted) => {}; })*
    };
}

squat! {
    types: Option Some None Result Ok Err Vec String Box Clone Copy Default Debug Send Sync Sized From Into Iterator
        FnOnce FnMut Hash Hasher Eq PartialEq Borrow ToOwned Duration
        Engine Error Event Input Key Memory Operator Output Params Pattern Plan Rows Rules Scope Sink State Time;
    modules: alloc core matchregex std;
    constants: NAME NEXT RULES STEPS TRANSITIONS
        class events formatter hasher key lane limit now params rows scope sink span state time value;
    macros: compile_error panic unreachable vec;
}
