//! Runs the cases: under libtest where there is one, and in a plain loop on bare metal.

use stridekit::simd::Isa;

pub type Outcome = Result<(), stridekit::Error>;
pub type Case = fn() -> Outcome;

/// Registers a module's cases. One that is left out shows as dead code.
///
/// Those after `; large:` do not fit the Cortex-M0's RAM or flash, and show as skipped there.
macro_rules! cases {
    ($($(#[$condition:meta])? $case:ident),* $(,)? $(; large: $($(#[$also:meta])? $large:ident),+ $(,)?)?) => {
        #[cfg(target_os = "none")]
        pub const CASES: &[(&str, Option<$crate::runner::Case>)] = &[
            $($(#[$condition])? (stringify!($case), Some($case)),)*
            $($($(#[$also])? (stringify!($large), if board::SMALL { None } else { Some($large) }),)+)?
        ];

        #[cfg(not(target_os = "none"))]
        mod on_every_isa {$(
            $(#[$condition])?
            #[test]
            fn $case() {
                $crate::runner::hosted(super::$case);
            }
        )* $($(
            $(#[$also])?
            #[test]
            fn $large() {
                $crate::runner::hosted(super::$large);
            }
        )+)?}
    };
}

/// Registers the modules with bare metal's loop.
macro_rules! modules {
    ($($module:ident),* $(,)?) => {
        #[cfg(target_os = "none")]
        fn run() -> bool {
            let modules = [$((stringify!($module), $module::CASES)),*];
            board::with_argument(|filter| runner::bare(&modules, filter.unwrap_or_default()))
        }
        #[cfg(target_os = "none")]
        board::entry!(run);
    };
}

#[cfg(not(target_os = "none"))]
pub fn hosted(case: Case) {
    // The instruction set is chosen for the whole process, so cases take turns.
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    for isa in Isa::available() {
        println!("on {isa}");
        assert!(isa.force());
        case().unwrap_or_else(|error| panic!("{error}"));
    }
}

#[cfg(target_os = "none")]
type Module = (&'static str, &'static [(&'static str, Option<Case>)]);

/// Runs the cases whose name, or whose module's, contains `filter`. A failed assertion ends the run,
/// since nothing unwinds.
#[cfg(target_os = "none")]
pub fn bare(modules: &[Module], filter: &str) -> bool {
    let (mut passed, mut failed, mut skipped) = (0, 0, 0);
    for (module, cases) in modules {
        for (name, case) in *cases {
            if !module.contains(filter) && !name.contains(filter) {
                continue;
            }
            board::print!("test {module}::{name} ... ");
            let Some(case) = case else {
                board::println!("skipped: too large for this board");
                skipped += 1;
                continue;
            };
            let outcome = Isa::available().try_for_each(|isa| {
                assert!(isa.force());
                case()
            });
            match outcome {
                Ok(()) => board::println!("ok"),
                Err(error) => board::println!("FAILED: {error}"),
            }
            *if outcome.is_ok() { &mut passed } else { &mut failed } += 1;
        }
    }
    let verdict = if failed == 0 { "ok" } else { "FAILED" };
    board::println!(
        "\ntest result: {verdict}. {passed} passed; {failed} failed; {skipped} skipped\n"
    );
    failed == 0
}
