//! A small LibAFL fuzzer for a harness that clang built with -fsanitize=fuzzer-no-link. It takes libFuzzer's
//! -artifact_prefix=, -timeout=, -dict= and -max_len=, then a corpus folder and any folders of seeds. Like libFuzzer, it
//! reads its corpus again for others' inputs, ends at a crash, and uses a custom mutator if the program has one.
use std::{
    collections::HashSet,
    env, fs,
    num::NonZero,
    path::PathBuf,
    time::{Duration, Instant},
};

use libafl::{
    corpus::{Corpus, InMemoryOnDiskCorpus, OnDiskCorpus},
    events::NopEventManager,
    executors::{inprocess::InProcessExecutor, ExitKind, ShadowExecutor},
    feedback_or, feedback_or_fast,
    feedbacks::{CrashFeedback, MaxMapFeedback, TimeFeedback, TimeoutFeedback},
    fuzzer::{Evaluator, Fuzzer, StdFuzzer},
    inputs::{BytesInput, HasTargetBytes},
    mutators::{havoc_mutations, tokens_mutations, HavocScheduledMutator, I2SRandReplace, Tokens},
    observers::{CanTrack, HitcountsMapObserver, StdMapObserver, TimeObserver},
    schedulers::{IndexesLenTimeMinimizerScheduler, QueueScheduler},
    stages::{IfElseStage, ShadowTracingStage, StdMutationalStage},
    state::{HasCorpus, HasExecutions, HasMaxSize, StdState},
    HasMetadata,
};
use libafl_bolts::{
    rands::StdRand,
    tuples::{tuple_list, Merge},
    AsSlice,
};
use libafl_targets::{
    extra_counters, has_custom_mutator, libfuzzer_initialize, libfuzzer_test_one_input, CmpLogObserver,
    LLVMCustomMutator,
};

const LEAST_MAX_LENGTH: usize = 4096;

fn flag(name: &str) -> Option<String> {
    env::args()
        .filter_map(|word| word.strip_prefix(name).map(String::from))
        .last()
}

/// The contents of the files that `read` does not list yet. LibAFL's own begin with a dot.
fn new_files(folders: &[PathBuf], read: &mut HashSet<PathBuf>) -> Vec<Vec<u8>> {
    let entries = folders
        .iter()
        .flat_map(|folder| fs::read_dir(folder).expect("a folder of inputs"))
        .flatten();
    entries
        .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.') && read.insert(entry.path()))
        .filter_map(|entry| fs::read(entry.path()).ok())
        .collect()
}

#[no_mangle]
pub extern "C" fn libafl_main() {
    unsafe { libfuzzer_initialize(&env::args().collect::<Vec<_>>()) };
    let folders: Vec<_> = env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .map(PathBuf::from)
        .collect();
    let artifacts = PathBuf::from(flag("-artifact_prefix=").unwrap_or(".".into()));
    let timeout = Duration::from_secs(flag("-timeout=").map_or(10, |text| text.parse().expect("seconds")));

    let counters = unsafe { extra_counters() }
        .pop()
        .expect("a harness built with -fsanitize=fuzzer-no-link");
    let edges = HitcountsMapObserver::new(StdMapObserver::from_mut_slice("edges", counters)).track_indices();
    let time = TimeObserver::new("time");
    let mut feedback = feedback_or!(MaxMapFeedback::new(&edges), TimeFeedback::new(&time));
    let mut objective = feedback_or_fast!(CrashFeedback::new(), TimeoutFeedback::new());
    let corpus = InMemoryOnDiskCorpus::with_meta_format_and_prefix(&folders[0], None, None, false).unwrap();
    let faults = OnDiskCorpus::with_meta_format_and_prefix(&artifacts, None, None, false).unwrap();
    let mut state = StdState::new(StdRand::new(), corpus, faults, &mut feedback, &mut objective).unwrap();
    if let Some(path) = flag("-dict=") {
        state.add_metadata(Tokens::from_file(path).expect("a dictionary"));
    }
    let scheduler = IndexesLenTimeMinimizerScheduler::new(&edges, QueueScheduler::new());
    let mut fuzzer = StdFuzzer::new(scheduler, feedback, objective);
    let mut events = NopEventManager::new();
    let mut harness = |input: &BytesInput| {
        unsafe { libfuzzer_test_one_input(input.target_bytes().as_slice()) };
        ExitKind::Ok
    };
    let observers = tuple_list!(edges, time);
    let executor =
        InProcessExecutor::with_timeout(&mut harness, observers, &mut fuzzer, &mut state, &mut events, timeout)
            .unwrap();
    let mut executor = ShadowExecutor::new(executor, tuple_list!(CmpLogObserver::new("cmplog", true)));

    let havoc = || HavocScheduledMutator::new(havoc_mutations().merge(tokens_mutations()));
    let custom = unsafe { LLVMCustomMutator::mutate_unchecked(havoc()) };
    let replacements = HavocScheduledMutator::new(tuple_list!(I2SRandReplace::new()));
    let mut stages = tuple_list!(
        ShadowTracingStage::new(),
        StdMutationalStage::with_max_iterations(replacements, NonZero::new(32).unwrap()),
        IfElseStage::new(
            |_: &mut _, _: &mut _, _: &mut _, _: &mut _| Ok(has_custom_mutator()),
            tuple_list!(StdMutationalStage::new(custom)),
            tuple_list!(StdMutationalStage::new(havoc())),
        ),
    );

    let max_length: Option<usize> = flag("-max_len=").map(|text| text.parse().expect("a length"));
    let (mut read, began) = (HashSet::new(), Instant::now());
    state.set_max_size(max_length.unwrap_or(LEAST_MAX_LENGTH));
    loop {
        for mut content in new_files(&folders, &mut read) {
            content.truncate(max_length.unwrap_or(usize::MAX));
            state.set_max_size(state.max_size().max(content.len()));
            fuzzer
                .evaluate_input(&mut state, &mut executor, &mut events, &BytesInput::new(content))
                .unwrap();
        }
        let (executions, count) = (*state.executions(), state.corpus().count());
        eprintln!(
            "#{executions}\tpulse corp: {count} exec/s: {}",
            executions / began.elapsed().as_secs().max(1)
        );
        let round = Instant::now();
        while round.elapsed() < Duration::from_secs(1) {
            fuzzer
                .fuzz_one(&mut stages, &mut executor, &mut state, &mut events)
                .unwrap();
        }
    }
}
