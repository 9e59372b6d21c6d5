//! The records that Raceway reads. All others are counted and stepped over.

use crate::header::Size::{self, Fixed, Variable};

macro_rules! records {
    ($($name:ident = $id:literal, $size:expr;)*) => {
        $(pub const $name: u16 = $id;)*

        /// The least that a record must hold to have the layout that Raceway knows. Newer runtimes append fields.
        pub fn known_size(id: u16) -> Option<Size> {
            match id {
                $($name => Some($size),)*
                _ => None,
            }
        }
    };
}

records! {
    CREATE_THREAD = 0, Fixed(4);
    RUN_THREAD = 1, Fixed(4);
    STOP_THREAD = 2, Fixed(6);
    OLD_RUNNABLE_THREAD = 3, Fixed(4);
    MIGRATE_THREAD = 4, Fixed(6);
    OLD_RUN_SPARK = 5, Fixed(4);
    OLD_STEAL_SPARK = 6, Fixed(6);
    WAKE_THREAD = 8, Fixed(6);
    GC_START = 9, Fixed(0);
    GC_END = 10, Fixed(0);
    CREATE_SPARK_THREAD = 15, Fixed(4);
    LOG_MESSAGE = 16, Variable;
    STARTUP = 17, Fixed(2);
    BLOCK_MARKER = 18, Fixed(14);
    USER_MESSAGE = 19, Variable;
    GC_IDLE = 20, Fixed(0);
    GC_WORK = 21, Fixed(0);
    GC_DONE = 22, Fixed(0);
    COMPILER_VERSION = 23, Variable;
    INVOCATION = 24, Variable;
    RTS_VERSION = 29, Variable;
    ARGUMENTS = 30, Variable;
    PROCESS_ID = 32, Fixed(8);
    SPARK_COUNTERS = 34, Fixed(56);
    CREATE_SPARK = 35, Fixed(0);
    RUN_SPARK = 38, Fixed(0);
    STEAL_SPARK = 39, Fixed(2);
    WALL_CLOCK = 43, Fixed(16);
    THREAD_LABEL = 44, Variable;
    CREATE_CAP = 45, Fixed(2);
    HEAP_ALLOCATED = 49, Fixed(12);
    HEAP_SIZE = 50, Fixed(12);
    HEAP_LIVE = 51, Fixed(12);
    HEAP_SETTINGS = 52, Fixed(38);
    GC_STATS = 53, Fixed(50);
    USER_MARKER = 58, Variable;
    RECEIVE_START = 60, Fixed(0);
    RECEIVE_END = 61, Fixed(0);
    CREATE_PROCESS = 62, Fixed(4);
    ASSIGN_THREAD = 64, Fixed(8);
    CREATE_MACHINE = 65, Fixed(10);
    SEND_MESSAGE = 67, Fixed(19);
    RECEIVE_MESSAGE = 68, Fixed(23);
    LOCAL_MESSAGE = 69, Fixed(17);
    BLOCKS_SIZE = 91, Fixed(12);
    START_CONJUNCTION = 100, Fixed(12);
    COST_CENTRE = 161, Variable;
    CENSUS_START = 162, Fixed(8);
    CENSUS_BAND_BY_STACK = 163, Variable;
    CENSUS_BAND_BY_NAME = 164, Variable;
    DATED_CENSUS_START = 166, Fixed(16);
    TIME_SAMPLE = 167, Variable;
    TIME_PROFILE_START = 168, Fixed(8);
    INFO_TABLE = 169, Variable;
    BINARY_MESSAGE = 181, Variable;
    CONCURRENT_MARK_START = 200, Fixed(0);
    TICKY_COUNTER = 210, Variable;
}

/// Only listed, since it can hold secrets.
pub const ENVIRONMENT: u16 = 31;
/// Only checked.
pub const CREATE_TASK: u16 = 55;
pub const MIGRATE_TASK: u16 = 56;
pub const DELETE_TASK: u16 = 57;
/// Its fields moved when it grew.
pub const NONMOVING_CENSUS: u16 = 207;
/// Stands for every record that Raceway cannot even put into words. No runtime uses it.
pub const UNKNOWN: u16 = 254;
/// Stands for every other record that is not read.
pub const OTHER: u16 = 255;
/// Never written. Its presence in the header tells GHC 7.8.3 and later from 7.8.2.
pub const STOP_CODES_FIXED: u16 = 59;
pub const END_OF_LOG: u16 = 0xffff;
