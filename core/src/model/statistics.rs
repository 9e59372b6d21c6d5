use crate::LaneId;

/// A summary of some values.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Statistics {
    pub count: f64,
    pub min: f64,
    pub max: f64,
    pub mean: f64,
    /// The sum of squared distances from the mean. A plain sum of squares loses small spreads of large values.
    spread: f64,
}

impl Statistics {
    pub fn from_sum_of_squares(count: f64, min: f64, max: f64, mean: f64, sum_of_squares: f64) -> Self {
        Self { count, min, max, mean, spread: (sum_of_squares - count * mean * mean).max(0.0) }
    }

    pub fn merged(self, other: Self) -> Self {
        if self.count == 0.0 || other.count == 0.0 {
            return if self.count == 0.0 { other } else { self };
        }
        let (count, distance) = (self.count + other.count, other.mean - self.mean);
        Self {
            count,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            mean: self.mean + distance * other.count / count,
            spread: self.spread + other.spread + distance * distance * self.count * other.count / count,
        }
    }

    /// The standard deviation of these values themselves, not an estimate for others like them.
    pub fn deviation(self) -> f64 {
        (self.spread / self.count.max(1.0)).sqrt()
    }
}

impl FromIterator<f64> for Statistics {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let one = |value| Self { count: 1.0, min: value, max: value, mean: value, spread: 0.0 };
        values.into_iter().map(one).fold(Self::default(), Self::merged)
    }
}

/// A value that a program reported many times, such as a message size, summed up for each lane.
#[derive(Clone, Debug, PartialEq)]
pub struct UserEvent {
    pub name: String,
    /// In lane order. `None` stands for a whole process or machine.
    pub lanes: Vec<(Option<LaneId>, Statistics)>,
}

impl UserEvent {
    pub fn overall(&self) -> Statistics {
        self.lanes.iter().map(|&(_, statistics)| statistics).fold(Statistics::default(), Statistics::merged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_merge_to_the_statistics_of_the_whole() {
        let recorded = Statistics::from_sum_of_squares(3.0, 2.0, 4.0, 10.0 / 3.0, 36.0);
        let all = recorded.merged([4.0, 5.0, 5.0, 7.0, 9.0].into_iter().collect());
        assert_eq!((all.count, all.min, all.max), (8.0, 2.0, 9.0));
        assert!((all.mean - 5.0).abs() < 1e-12 && (all.deviation() - 2.0).abs() < 1e-12);
    }
}
