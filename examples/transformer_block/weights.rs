//! The model's sizes and numbers. Each matrix is row-major, with a row for each input.

pub const VOCABULARY: usize = 1000;
pub const HEADS: usize = 4;
/// The features of one head.
pub const DEPTH: usize = 32;
pub const WIDTH: usize = HEADS * DEPTH;
pub const HIDDEN: usize = 352;
/// The most tokens in a text.
pub const CONTEXT: usize = 96;
pub const TOP_K: usize = 8;
pub const EPSILON: f32 = 1e-5;
/// The base of the rotary embedding's frequencies.
pub const THETA: f32 = 10_000.0;

pub struct Weights {
    /// `[VOCABULARY, WIDTH]`, in steps of `embedding_scale`.
    pub embedding: Vec<i8>,
    pub embedding_scale: f32,
    /// The gains before attention, before the feed-forward layer, and before the logits.
    pub gains: [Vec<f32>; 3],
    /// `[WIDTH, 3 * WIDTH]`: queries, keys and values.
    pub qkv: Vec<f32>,
    /// `[WIDTH, WIDTH]`
    pub mix: Vec<f32>,
    /// `[WIDTH, 2 * HIDDEN]`: gates, and what they gate.
    pub up: Vec<f32>,
    /// `[HIDDEN, WIDTH]`
    pub down: Vec<f32>,
    /// `[WIDTH, VOCABULARY]`
    pub head: Vec<f32>,
}

impl Weights {
    pub fn random(random: &mut Random) -> Self {
        let embedding =
            (0..VOCABULARY * WIDTH).map(|_| (random.unit() * 255.0 - 127.5) as i8).collect();
        let gains = [(); 3].map(|()| (0..WIDTH).map(|_| 0.5 + random.unit()).collect());
        let mut matrix = |rows: usize, columns: usize| {
            (0..rows * columns)
                .map(|_| (random.unit() - 0.5) * 4.0 / (rows as f32).sqrt())
                .collect()
        };
        Self {
            embedding,
            embedding_scale: 1.0 / 64.0,
            gains,
            qkv: matrix(WIDTH, 3 * WIDTH),
            mix: matrix(WIDTH, WIDTH),
            up: matrix(WIDTH, 2 * HIDDEN),
            down: matrix(HIDDEN, WIDTH),
            head: matrix(WIDTH, VOCABULARY),
        }
    }
}

pub struct Random(pub u64);

impl Random {
    /// From 0 to below 1.
    pub fn unit(&mut self) -> f32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 40) as f32 / (1 << 24) as f32
    }
}
