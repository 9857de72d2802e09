//! The block: RMS normalisation, attention with rotary embeddings and a KV cache, and a SwiGLU layer.

use stridekit::program::{CapturingCache, Input, ProgramCache};
use stridekit::reduce::Sum;
use stridekit::select::Largest;
use stridekit::{Error, View, ViewMut, s};

use crate::product::{add_product, product};
use crate::weights::{
    CONTEXT, DEPTH, EPSILON, HEADS, HIDDEN, THETA, TOP_K, VOCABULARY, WIDTH, Weights,
};

/// 256 KiB, which these programs stay within at any length.
const SCRATCH_LEN: usize = 1 << 16;

/// Each is built when it first meets a shape. The softmax meets a new one with each token.
struct Programs {
    embed: CapturingCache<f32, f32>,
    norm: ProgramCache<f32>,
    rotate: ProgramCache<f32>,
    attend: ProgramCache<f32>,
    gate: ProgramCache<f32>,
}

impl Programs {
    fn new(weights: &Weights) -> Self {
        Self {
            embed: CapturingCache::capturing(weights.embedding_scale, |&scale, g, _| {
                Ok(g.input(0) * scale)
            }),
            norm: ProgramCache::new(|g, _| Ok(g.input(0).rms_norm(1, EPSILON) * g.input(1))),
            // Of `[tokens, heads, 2, DEPTH / 2]`, the tokens' positions, and the exponents of the frequencies.
            rotate: ProgramCache::new(|g, _| {
                let (x, angle) = (g.input(0), g.input(1) * g.scalar(THETA).pow(g.input(2)));
                Ok(x * angle.cos() + x.slice(&s![.., .., ..;-1, ..]) * (angle.sin() * g.input(3)))
            }),
            // Of `[heads, tokens, seen]`, and the positions along those two axes.
            attend: ProgramCache::new(|g, _| {
                let (scores, visible) =
                    (g.input(0) * (1.0 / (DEPTH as f32).sqrt()), g.input(2).le(g.input(1)));
                Ok(visible.select(scores, f32::NEG_INFINITY).softmax(2))
            }),
            gate: ProgramCache::new(|g, _| Ok(g.input(0).silu() * g.input(1))),
        }
    }
}

/// All its room is allocated when it is made.
pub struct Decoder<'w> {
    weights: &'w Weights,
    programs: Box<Programs>,
    /// The tokens so far.
    len: usize,
    /// The keys and the values, as `[2, HEADS, CONTEXT, DEPTH]`.
    kv_cache: Vec<f32>,
    positions: [u32; CONTEXT],
    exponents: [f32; DEPTH / 2],
    codes: Vec<i8>,
    x: Vec<f32>,
    y: Vec<f32>,
    /// The results of the wide products.
    wide: Vec<f32>,
    scores: Vec<f32>,
    scratch: Vec<f32>,
}

/// The start of `room`, in a shape.
fn shaped<T, const N: usize>(
    room: &mut [T],
    shape: [usize; N],
) -> Result<ViewMut<'_, T, N>, Error> {
    ViewMut::new(&mut room[..shape.iter().product()], shape)
}

impl<'w> Decoder<'w> {
    pub fn new(weights: &'w Weights) -> Self {
        Self {
            weights,
            programs: Box::new(Programs::new(weights)),
            len: 0,
            kv_cache: vec![0.0; 2 * CONTEXT * WIDTH],
            positions: std::array::from_fn(|at| at as u32),
            exponents: std::array::from_fn(|at| -2.0 * at as f32 / DEPTH as f32),
            codes: vec![0; CONTEXT * WIDTH],
            x: vec![0.0; CONTEXT * WIDTH],
            y: vec![0.0; CONTEXT * WIDTH],
            wide: vec![0.0; CONTEXT * 2 * HIDDEN],
            scores: vec![0.0; HEADS * CONTEXT * CONTEXT],
            scratch: vec![0.0; SCRATCH_LEN],
        }
    }

    /// Takes in the next tokens, at least one, and returns the logits of the one after them.
    pub fn feed(&mut self, tokens: &[u32]) -> Result<&[f32], Error> {
        let (n, table) = (tokens.len(), View::new(&self.weights.embedding, [VOCABULARY, WIDTH])?);
        let mut codes = shaped(&mut self.codes, [n, WIDTH])?;
        table.take_into(&mut codes, tokens, 0)?;
        self.programs.embed.run(&[codes.view()], &mut self.x[..n * WIDTH], &mut self.scratch)?;

        self.attend(n)?;
        self.feed_forward(n)?;
        self.len += n;

        self.normalise(n - 1..n, 2)?;
        let (last, head) = (
            View::new(&self.y[..WIDTH], [1, WIDTH])?,
            View::new(&self.weights.head, [WIDTH, VOCABULARY])?,
        );
        product(last, head, shaped(&mut self.wide, [1, VOCABULARY])?);
        Ok(&self.wide[..VOCABULARY])
    }

    /// From these rows of `x` to the first of `y`.
    fn normalise(&mut self, rows: std::ops::Range<usize>, layer: usize) -> Result<(), Error> {
        let x = View::new(&self.x, [CONTEXT, WIDTH])?.slice(s![rows, ..])?;
        let inputs = [x, View::new(&self.weights.gains[layer], [1, WIDTH])?];
        self.programs.norm.run(&inputs, &mut self.y[..x.len()], &mut self.scratch)
    }

    fn attend(&mut self, n: usize) -> Result<(), Error> {
        self.normalise(0..n, 0)?;
        let (start, seen, mut y) = (self.len, self.len + n, shaped(&mut self.y, [n, WIDTH])?);
        let mut qkv = shaped(&mut self.wide, [n, 3 * WIDTH])?;
        product(y.view(), View::new(&self.weights.qkv, [WIDTH, 3 * WIDTH])?, qkv.view_mut());

        // The queries and the keys turn where they lie, as twice the heads.
        let positions = View::new(&self.positions[start..seen], [n, 1, 1, 1])?;
        let (exponents, signs) =
            (View::new(&self.exponents, [DEPTH / 2])?, View::new(&[-1f32, 1.0], [2, 1])?);
        let mut turned =
            qkv.view_mut().slice(s![.., ..2 * WIDTH])?.reshape([n, 2 * HEADS, 2, DEPTH / 2])?;
        self.programs.rotate.run_in_place(
            &mut turned,
            &[&positions, &exponents, &signs],
            &mut self.scratch,
        )?;

        let qkv = qkv.view().reshape([n, 3, HEADS, DEPTH])?.permute([1, 2, 0, 3])?;
        let mut cache = ViewMut::new(&mut self.kv_cache, [2, HEADS, CONTEXT, DEPTH])?.slice(s![
            ..,
            ..,
            ..seen,
            ..
        ])?;
        qkv.slice(s![1.., .., .., ..])?.copy_into(&mut cache.view_mut().slice(s![
            ..,
            ..,
            start..,
            ..
        ])?)?;

        let (queries, keys, values) =
            (qkv.index_axis(0, 0)?, cache.view().index_axis(0, 0)?, cache.view().index_axis(0, 1)?);
        let mut scores = shaped(&mut self.scores, [HEADS, n, seen])?;
        for ((query, key), scores) in
            queries.axis_iter(0)?.zip(keys.axis_iter(0)?).zip(scores.axis_iter_mut(0)?)
        {
            product(query, key.transpose(), scores);
        }
        let positions: [&dyn Input<f32>; 2] =
            [&positions.reshape([n, 1])?, &View::new(&self.positions[..seen], [seen])?];
        self.programs.attend.run_in_place(&mut scores, &positions, &mut self.scratch)?;

        let mut heads = y.view_mut().reshape([n, HEADS, DEPTH])?;
        for ((shares, value), head) in
            scores.view().axis_iter(0)?.zip(values.axis_iter(0)?).zip(heads.axis_iter_mut(1)?)
        {
            product(shares, value, head);
        }
        add_product(
            y.view(),
            View::new(&self.weights.mix, [WIDTH, WIDTH])?,
            shaped(&mut self.x, [n, WIDTH])?,
        );
        Ok(())
    }

    fn feed_forward(&mut self, n: usize) -> Result<(), Error> {
        self.normalise(0..n, 1)?;
        let (y, mut both) = (
            View::new(&self.y[..n * WIDTH], [n, WIDTH])?,
            shaped(&mut self.wide, [n, 2 * HIDDEN])?,
        );
        product(y, View::new(&self.weights.up, [WIDTH, 2 * HIDDEN])?, both.view_mut());
        let (mut gates, gated) = both.split_at(1, HIDDEN)?;
        self.programs.gate.run_in_place(&mut gates, &[&gated.view()], &mut self.scratch)?;
        add_product(
            gates.view(),
            View::new(&self.weights.down, [HIDDEN, WIDTH])?,
            shaped(&mut self.x, [n, WIDTH])?,
        );
        Ok(())
    }
}

/// Draws one of the `TOP_K` likeliest tokens.
pub struct Sampler(CapturingCache<f32, f32>);

impl Sampler {
    pub fn new(temperature: f32) -> Self {
        Self(CapturingCache::capturing(temperature, |&temperature, g, _| {
            Ok((g.input(0) / temperature).softmax(0))
        }))
    }

    /// `draw` is from 0 to below 1.
    pub fn sample(&mut self, logits: &[f32], draw: f32) -> Result<u32, Error> {
        let (mut best, mut tokens, mut bounds) = ([0.0; TOP_K], [0u32; TOP_K], [0.0; TOP_K]);
        View::new(logits, [logits.len()])?.top_k_into(&mut best, &mut tokens, Largest, 0)?;
        let mut shares = ViewMut::new(&mut best, [TOP_K])?;
        self.0.run_in_place(&mut shares, &[], &mut [0.0; 8 * TOP_K])?;
        shares.view().scan_into(&mut bounds, Sum, 0)?;
        Ok(tokens[bounds.partition_point(|&bound| bound <= draw).min(TOP_K - 1)])
    }
}
