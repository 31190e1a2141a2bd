//! Which encoder, and which defaults, each method has on texts.

use crate::data::{BatchSize, Dataset, Texts, Vocabulary};
use crate::gpu::Gpu;
use crate::nn::{Arrays, Augment, EncoderSpec, NetworkSpec, Pooling, Preprocessing, SENTENCE_LEN};
use crate::objectives::ContextSettings;
use crate::recipes::classifier::Classifier;
use crate::recipes::encoded::{Encoded, Use, extract};
use crate::recipes::options::warn_unused;
use crate::recipes::pool::{Pool, warn_of_network_flags};
use crate::recipes::term_matrix::TermMatrix;
use crate::recipes::{EncoderKind, Method, Options, Trained, class_count, self_training, transfer};
use crate::train::Observer;
use crate::{Error, Key, Result};

/// `auto` learns from this many unlabeled texts at most.
const MOST_UNLABELED: usize = 50_000;
/// What a GP sees of a text.
const TOPICS: usize = 128;
/// The sentences that the context is read from.
const CONTEXT: usize = 2;

pub(crate) fn train(
    gpu: &Gpu,
    data: &Dataset,
    texts: &Texts,
    options: &Options,
    observer: &mut Observer,
) -> Result<Trained> {
    let flags = [
        ("--grid", options.grid.is_some()),
        ("--pool", options.pool.is_some()),
        ("--augment", options.augment.is_some()),
        ("--no-flip", options.no_flip),
    ];
    warn_unused("texts", &flags);
    match options.method {
        Method::Auto if data.schema.classes.is_some() => auto(gpu, data, texts, options, observer),
        method if method.is_classifier() => classifier(method, texts, options)?.train(gpu, data, options, observer),
        method => {
            warn_unused(
                "gp, which reads the texts' topics",
                &[("--encoder", method == Method::Gp && options.encoder.is_some())],
            );
            let trains = method != Method::Gp && (method != Method::Auto || options.encoder.is_some());
            let trainable = trains.then(|| classifier(Method::Supervised, texts, options)).transpose()?;
            let encode =
                |chosen: &[usize], observer: &mut Observer| topics(gpu, data, (texts, chosen), options, observer);
            transfer::train(gpu, data, options, trainable, encode, observer)
        }
    }
}

fn topics(
    gpu: &Gpu,
    data: &Dataset,
    (texts, chosen): (&Texts, &[usize]),
    options: &Options,
    observer: &mut Observer,
) -> Result<Encoded> {
    let purpose = Use::of(data);
    if purpose == Use::NumbersAlone {
        let problem =
            "the topics are fitted to the labeled texts, so the score flatters and the intervals may be too narrow";
        log::warn!("{problem}; add some hundred texts with --unlabeled");
    }
    let fitted = Vec::from_iter(purpose.fitted(data, chosen).into_iter().map(|place| texts.text(chosen[place])));
    let matrix = TermMatrix::new(gpu, &fitted, TOPICS, observer)?;
    let base = matrix.encoder(&matrix.axes(&matrix.coordinates(Key(options.seed).named("topics"), observer)?, TOPICS)?);
    let raw = extract(gpu, &base, (&data.examples, chosen), "features", observer)?;
    Ok(Encoded::centred(base, &raw, purpose))
}

fn auto(gpu: &Gpu, data: &Dataset, texts: &Texts, options: &Options, observer: &mut Observer) -> Result<Trained> {
    let network = options.encoder.map(|_| classifier(Method::Cpc, texts, options)).transpose()?;
    if network.is_none() {
        options.ranks.require_one("auto without --encoder")?;
        warn_of_network_flags(options);
    }
    let pool = Pool::new(data, MOST_UNLABELED, options);
    let pooled: Vec<_> = pool.examples.iter().map(|&i| texts.text(i)).collect();
    let linear = pool.linear(|| {
        let matrix = TermMatrix::new(gpu, &pooled, class_count(data), observer)?;
        let (terms, texts) = (matrix.terms.len(), pooled.len());
        let beside = if network.is_some() { ", blended with a cpc network" } else { "" };
        log::info!("auto self-trains a linear classifier on {terms} words and word pairs of {texts} texts{beside}");
        self_training::fit(gpu, &pool, &matrix, Key(options.seed), observer)
    })?;
    pool.finish(gpu, linear, network, options, observer)
}

fn classifier(method: Method, texts: &Texts, options: &Options) -> Result<Classifier> {
    let (words, embedding, filters, units, lr) = match options.encoder.unwrap_or(EncoderKind::Small) {
        EncoderKind::Small => (10_000, 32, 32, 64, 3e-3),
        EncoderKind::Paper => (20_000, 128, 128, 256, 1e-5),
        _ => return Err(Error::input("that --encoder reads images; for texts use small or paper")),
    };
    let vocabulary = Vocabulary::fit(texts.iter(), words);
    if method != Method::Supervised
        && texts.iter().all(|text| vocabulary.sentences(text, SENTENCE_LEN).len() <= CONTEXT)
    {
        log::warn!(
            "no text has more than {CONTEXT} sentences, so {method} has none to predict; --method auto suits them"
        );
    }
    let (preprocessing, encoder) = (Preprocessing::Words(vocabulary), EncoderSpec::Sentences { embedding, filters });
    Ok(Classifier {
        method,
        network: NetworkSpec { preprocessing, encoder, pooling: Pooling::Mean },
        start: Arrays::new(),
        context: ContextSettings { parts: CONTEXT, units },
        steps: 1500,
        batch: BatchSize { labeled: 16, unlabeled: 48 },
        lr,
        weight_decay: 1e-3,
        augment: Augment::None,
    })
}
