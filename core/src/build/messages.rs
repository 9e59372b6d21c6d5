use rayon::prelude::*;

use crate::{LaneId, Message, Messages, Nanos};

/// Whatever a format matches on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Channel(pub [u32; 4]);

/// How the ends within a channel pair up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairing {
    /// The n-th send with the n-th receive to be posted.
    InOrder,
    /// A channel is the id of one send, which pairs with the first later receive on each lane.
    ById,
}

#[derive(Clone, Copy, Debug)]
struct Send {
    channel: Channel,
    lane: LaneId,
    time: Nanos,
    bytes: u64,
}

#[derive(Clone, Copy, Debug)]
struct Receive {
    channel: Channel,
    lane: LaneId,
    posted: Nanos,
    time: Nanos,
}

/// Sends and receives that are yet to be matched. An end with no channel (its peer is unknown) is only counted.
#[derive(Debug, Default)]
pub struct MessageEnds {
    sends: Vec<Send>,
    receives: Vec<Receive>,
    counts: Messages,
}

impl MessageEnds {
    pub fn send(&mut self, channel: Option<Channel>, lane: LaneId, time: Nanos, bytes: u64) {
        self.counts.sends += 1;
        self.counts.sent_bytes = self.counts.sent_bytes.saturating_add(bytes);
        self.sends.extend(channel.map(|channel| Send { channel, lane, time, bytes }));
    }

    /// A send to many, which a format does not count among its messages.
    pub fn broadcast(&mut self, channel: Channel, lane: LaneId, time: Nanos, bytes: u64) {
        self.sends.push(Send { channel, lane, time, bytes });
    }

    /// Gives every end this lane, for a parser that knows its lanes only once it has read them all.
    pub fn move_to(&mut self, lane: LaneId) {
        self.sends.iter_mut().for_each(|send| send.lane = lane);
        self.receives.iter_mut().for_each(|receive| receive.lane = lane);
    }

    pub fn receive(&mut self, channel: Option<Channel>, lane: LaneId, posted: Nanos, time: Nanos) {
        self.counts.receives += 1;
        self.receives.extend(channel.map(|channel| Receive { channel, lane, posted, time }));
    }

    /// Pairs the ends from all lanes.
    pub fn matched(parts: Vec<Self>, pairing: Pairing) -> Messages {
        let mut messages = Messages::default();
        let (mut sends, mut receives) = (Vec::new(), Vec::new());
        for mut part in parts {
            sends.append(&mut part.sends);
            receives.append(&mut part.receives);
            messages.sends += part.counts.sends;
            messages.receives += part.counts.receives;
            messages.sent_bytes = messages.sent_bytes.saturating_add(part.counts.sent_bytes);
        }
        // Stable, so that ends with equal times stay in the order they were recorded.
        sends.par_sort_by_key(|send| (send.channel, send.time));
        match pairing {
            Pairing::InOrder => receives.par_sort_by_key(|receive| (receive.channel, receive.posted)),
            Pairing::ById => receives.par_sort_by_key(|receive| (receive.channel, receive.lane, receive.posted)),
        }

        messages.matched.reserve_exact(sends.len().min(receives.len()));
        let mut receives = receives.into_iter().peekable();
        for Send { channel, lane: from, time: sent, bytes } in sends {
            while receives.next_if(|receive| receive.channel < channel).is_some() {}
            let mut last_lane = None;
            while let Some(Receive { lane: to, time: received, .. }) = receives.next_if(|next| next.channel == channel)
            {
                let message = Message { from, to, sent, received, bytes };
                if pairing == Pairing::InOrder {
                    messages.matched.push(message);
                    break;
                } else if received >= sent && last_lane.replace(to) != Some(to) {
                    messages.matched.push(message);
                }
            }
        }
        messages
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn receives_pair_in_the_order_they_were_posted() {
        let [one, other, unanswered] = [1, 2, 0].map(|tag| Some(Channel([0, 0, 1, tag])));
        let (mut sender, mut receiver) = (MessageEnds::default(), MessageEnds::default());
        sender.send(one, LaneId(0), 10, 100);
        sender.send(one, LaneId(0), 20, 200);
        sender.send(unanswered, LaneId(0), 25, 1);
        sender.send(None, LaneId(0), 26, 2);
        receiver.receive(one, LaneId(1), 5, 30);
        receiver.receive(one, LaneId(1), 4, 40);
        receiver.receive(other, LaneId(1), 50, 50);

        let messages = MessageEnds::matched(vec![receiver, sender], Pairing::InOrder);
        let pairs: Vec<_> = messages.matched.iter().map(|m| (m.sent, m.received, m.bytes)).collect();
        assert_eq!(pairs, [(10, 40, 100), (20, 30, 200)]);
        assert_eq!((messages.sends, messages.sent_bytes, messages.receives), (4, 303, 3));
    }

    #[test]
    fn a_broadcast_reaches_each_lane_once_and_never_before_it_is_sent() {
        let (id, mut ends) = (Channel([7; 4]), MessageEnds::default());
        ends.broadcast(id, LaneId(0), 10, 8);
        [(1, 5), (1, 20), (2, 30), (1, 40)]
            .into_iter()
            .for_each(|(lane, time)| ends.receive(Some(id), LaneId(lane), time, time));
        let messages = MessageEnds::matched(vec![ends], Pairing::ById);
        assert_eq!(messages.matched.iter().map(|m| (m.to.0, m.received)).collect::<Vec<_>>(), [(1, 20), (2, 30)]);
    }
}
