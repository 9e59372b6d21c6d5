//! Waits for messages and collectives, and the critical path.

use raceway_core::analysis::{LeftOut, diagnose};
use raceway_core::query::Period;
use raceway_core::{LaneId, Message, TimeRange};

use crate::plant::{Found, MS, Plant, US, ms, steps};

/// All have the same work, but rank 1 can do its own only after rank 0.
pub fn late_sender() -> Plant {
    steps(|plant, _| {
        [0, 2, 3].into_iter().for_each(|lane| plant.call(lane, "solve", 40 * MS));
        plant.pass(0, 1);
        plant.call(1, "solve", 40 * MS);
    })
}

pub const LATE_SENDER: [&str; 2] = [
    "late-sender in MPI_Recv on 1 costs 400 loses 400",
    "collective-wait in MPI_Allreduce on 1 costs 1200 loses 0 after 0",
];

#[test]
fn a_late_sender_costs_its_lead_and_causes_the_waits_behind_it() {
    let found = late_sender().diagnose();
    assert_eq!(found.lines(), LATE_SENDER);
    let finding = &found.diagnosis.findings[0];
    let waited = finding.waited().unwrap();
    assert_eq!((finding.cost_ns, waited.calls, waited.peer), (400 * MS, 10, LaneId(0)));
    assert_eq!((found.name(waited.peer_routine.unwrap()), &finding.evidence.lanes), ("solve", &(0..2).into()));

    let segments = &found.diagnosis.critical_path.as_ref().unwrap().segments;
    let long = segments.iter().filter(|(_, range)| range.duration() > MS).map(|(lane, _)| lane.0);
    assert_eq!(long.collect::<Vec<_>>(), [0, 1].repeat(10));
}

#[test]
fn a_period_cuts_waits_and_a_sender_need_not_be_selected() {
    let run = late_sender().finish();
    let period = Period::Range(TimeRange::new(10 * MS, 105 * MS));
    let diagnosis = diagnose(&run, period, &LaneId(1).into());
    let found = Found { run, diagnosis };
    assert_eq!(found.lines(), ["late-sender in MPI_Recv on 1 costs 55 loses 55"]);
    assert_eq!(found.diagnosis.left_out, [LeftOut::OneLane]);
}

#[test]
fn one_call_for_several_messages_waits_once_for_the_latest() {
    let mut plant = Plant::new(3);
    plant.work("solve", &[10, 30, 50]);
    let messages = [plant.send(1, 0), plant.send(2, 0)];
    plant.receive("MPI_Waitall", &messages);
    let found = plant.diagnose();
    assert_eq!(found.lines()[1], "late-sender in MPI_Waitall on 0 costs 40 loses 0 after 0");
    assert_eq!(found.diagnosis.findings[1].waited().unwrap().peer, LaneId(2));
}

#[test]
fn a_slow_transfer_is_no_late_sender_but_is_not_called_healthy() {
    let mut plant = Plant::new(2);
    plant.work("solve", &[50, 50]);
    for message in [plant.send(0, 1), plant.send(1, 0)] {
        plant.receive("MPI_Recv", &[Message { received: 100 * MS, ..message }]);
    }
    let found = plant.diagnose();
    let unexplained = found.diagnosis.unexplained.unwrap();
    assert_eq!(
        (found.lines(), found.name(unexplained.routine), (unexplained.share * 100.0).round()),
        (vec![], "MPI_Recv", 50.0)
    );
}

#[test]
fn a_send_that_blocks_has_a_late_receiver() {
    let found = steps(|plant, _| {
        (1..4).for_each(|lane| plant.call(lane, "solve", 40 * MS));
        let (sent, posted) = (plant.now[0], plant.now[1]);
        plant.call_until(0, "MPI_Ssend", posted + US);
        plant.receive("MPI_Recv", &[Message { from: LaneId(0), to: LaneId(1), sent, received: posted, bytes: 8 }]);
        plant.call(0, "solve", 40 * MS);
    })
    .diagnose();
    assert_eq!(found.lines()[0], "late-receiver in MPI_Ssend on 0 costs 400 loses 400");
    assert_eq!(found.path(), [("solve", 800)]);
}

#[test]
fn a_broadcast_waits_for_its_root_and_not_for_a_latecomer() {
    let mut plant = Plant::new(3);
    plant.work("solve", &[10, 30, 50]);
    for (lane, end) in [30, 30, 50].into_iter().enumerate() {
        let range = plant.call_until(lane, "MPI_Bcast", end * MS + US);
        plant.record_collective(lane, "bcast", range);
    }
    plant.work("solve", &[20, 20, 0]);
    assert_eq!(plant.diagnose().lines()[1], "collective-wait in MPI_Bcast on 1 costs 20 loses 0 after 0");
}

#[test]
fn a_chain_of_late_senders_follows_from_its_first_link() {
    let mut plant = Plant::new(3);
    plant.call(0, "solve", 50 * MS);
    plant.pass(0, 1);
    plant.pass(1, 2);
    plant.work("solve", &[0, 50, 50]);
    let expected =
        ["late-sender in MPI_Recv on 1 costs 50 loses 33", "late-sender in MPI_Recv on 2 costs 50 loses 0 after 0"];
    assert_eq!(plant.diagnose().lines(), expected);
}

#[test]
fn a_slow_start_is_not_a_late_arrival() {
    let mut plant = Plant::new(4);
    plant.work("MPI_Init", &[1, 1, 30, 1]);
    plant.work("solve", &[50; 4]);
    plant.allreduce(0..4);
    assert_eq!(plant.diagnose().lines(), [""; 0]);
}

#[test]
fn the_path_follows_the_message_that_ends_idle_time() {
    let mut plant = Plant::new(2);
    plant.work("first", &[30, 10]);
    let message = Message { from: LaneId(0), to: LaneId(1), sent: 25 * MS, received: 27 * MS, bytes: 8 };
    plant.run.events.messages.matched.push(message);
    plant.now[1] = message.received;
    plant.call(1, "second", 20 * MS);
    let found = plant.diagnose();
    assert_eq!(found.path(), [("first", 25), ("second", 20), ("Idle", 2)]);
    let segments = found.diagnosis.critical_path.unwrap().segments.into_iter();
    assert_eq!(
        segments.map(|(lane, range)| (lane.0, ms(range.start), ms(range.end))).collect::<Vec<_>>(),
        [(0, 0, 25), (1, 25, 47)]
    );
}

#[test]
fn tiny_messages_cost_the_calls_that_carry_them() {
    let mut plant = Plant::new(2);
    for _ in 0..5000 {
        (0..2).for_each(|lane| plant.call(lane, "solve", 6 * US));
        [plant.send(0, 1), plant.send(1, 0)].into_iter().for_each(|message| plant.receive("MPI_Recv", &[message]));
    }
    assert_eq!(plant.diagnose().lines(), ["fine-grain in MPI_Send costs 20 loses 10"]);
}
