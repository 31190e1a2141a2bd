//! What each choice of data and flags leads to.

use std::sync::Arc;

use super::{RecipePlan, plain_plan};
use crate::Result;
use crate::cli::wording::CommandLine;
use crate::gpu::Budget;
use crate::notices::{Level, with_front_end};
use crate::recipes::toy_data::{data, options};

/// `auto` then has room for an exact GP on 2,048 labels, and a named method for one on 4,096.
const BUDGET: Budget = Budget { buffer_len: 1 << 22, max_buffer_len: 1 << 24, is_ample: false };

/// A case is the kind of data, `classes` or `numbers`, the number of labels, and any flags.
fn planned(case: &str) -> Result<RecipePlan> {
    let words = Vec::from_iter(case.splitn(4, ' '));
    let data = data(words[0], words[1] == "classes", words[2].parse().unwrap(), 10);
    with_front_end(Arc::new(CommandLine), || plain_plan(&options(words.get(3).unwrap_or(&"")), &data, BUDGET))
}

fn rows(table: &str) -> impl Iterator<Item = (&str, &str)> {
    table.trim().lines().map(|line| line.split_once('|').unwrap()).map(|(case, wanted)| (case.trim(), wanted.trim()))
}

#[test]
fn each_choice_gets_its_featurizer_learners_and_folds() {
    let table = "
        table numbers 30 --scale linear                   | auto: Columns -> sparse gp + straight sparse gp + offset gp + additive gp + smooth gp + rough gp + extra trees + boosting + forest + linear + ssdkl on Folds(5)
        table numbers 30                                  | auto: Columns -> sparse gp + straight sparse gp + offset gp + additive gp + log smooth gp + log rough gp + extra trees + boosting + forest + linear + log linear + ssdkl on Folds(5)
        table numbers 1001 --folds 3 --scale log          | auto: Columns -> log sparse gp + log additive gp + log smooth gp + log extra trees + log boosting + log forest + log linear + nn on Folds(3)
        table numbers 4097 --scale linear                 | auto: Columns -> sparse gp + additive gp + smooth gp + extra trees + boosting + forest + linear + nn on Fifth
        table numbers 2049 --method gp                    | gp: Columns -> rough gp + smooth gp + log smooth gp + sparse gp on Folds(5)
        table numbers 4097 --method dkl                   | dkl: Columns -> dkl on Folds(5)
        table numbers 30 --method forest                  | forest: Columns -> forest on Folds(5)
        table numbers 30 --method dkl --folds 1           | dkl: Columns -> dkl on Tenth
        table numbers 30 --method ssdkl --as-published    | ssdkl: Columns -> ssdkl on Tenth
        table numbers 30 --method nn-gp                   | nn-gp: Columns -> nn-gp on Folds(5)
        table classes 10                                  | auto: Columns -> extra trees + gp + offset gp + discriminant + spreading + boosting + forest + linear on Folds(5)
        table classes 30 --method linear                  | linear: Columns -> linear on Folds(5)
        wide classes 30                                   | auto: Embeddings -> spreading + logistic + boosting + forest + linear on Folds(5)
        wide classes 30 --method gp                       | gp: Columns -> gp on Folds(5)
        table classes 2049                                | auto: Columns -> extra trees + gp + discriminant + boosting + forest + linear on Folds(5)
        images classes 30                                 | auto: Dictionary -> spreading + logistic on Folds(5)
        images classes 30 --folds 1                       | auto: Dictionary -> spreading + logistic on Folds(1)
        images classes 2000                               | auto: Dictionary -> spreading + fixmatch on Folds(5)
        images classes 2000 --encoder dictionary          | auto: Dictionary -> spreading + logistic on Folds(5)
        images classes 30 --time 1m                       | auto: Dictionary -> spreading + logistic + spreading on cpc on Folds(5)
        images classes 2000 --time 1m                     | auto: Dictionary -> spreading + fixmatch on Folds(5)
        texts classes 30 --time 1m                        | auto: no features -> self-training + logistic on terms + spreading on cpc on Folds(5)
        table numbers 30 --method dkl --as-published      | dkl: Columns -> dkl on Tenth
        images classes 30 --encoder resnet8               | auto: Dictionary -> spreading + fixmatch on Folds(5)
        images classes 2000 --pretrained                  | auto: PretrainedFeatures -> spreading + logistic + spreading on a dictionary on Folds(5)
        images classes 30 --pretrained --fine-tune        | auto: PretrainedFeatures -> spreading + fixmatch on Folds(5)
        images classes 30 --method cpc                    | cpc: no features -> cpc on Folds(5)
        images classes 30 --method mean-teacher --folds 4 | mean-teacher: no features -> mean-teacher on Folds(4)
        images classes 30 --method fixmatch --pretrained  | fixmatch: PretrainedFeatures -> fixmatch on Folds(5)
        images classes 30 --method supervised --pretrained | supervised: PretrainedFeatures -> supervised on Folds(5)
        images classes 30 --method supervised --pretrained --augment weak | supervised: PretrainedFeatures -> supervised on Folds(5)
        images classes 30 --method cpc --as-published     | cpc: no features -> cpc on Folds(1)
        images classes 30 --method bsvm                   | bsvm: no features -> bsvm on Folds(5)
        images classes 30 --method gp                     | gp: Dictionary -> gp on Folds(5)
        images classes 30 --method gp --encoder small     | gp: UntrainedNetwork -> gp on Folds(5)
        images numbers 30                                 | auto: Dictionary -> rough gp + smooth gp + log smooth gp + ssdkl on Folds(5)
        images numbers 30 --method dkl                    | dkl: no features -> dkl on Folds(5)
        images numbers 30 --method dkl --pretrained       | dkl: PretrainedFeatures -> dkl on Folds(5)
        texts classes 30                                  | auto: no features -> self-training + logistic on terms on Folds(5)
        texts classes 30 --bert                           | auto: PretrainedFeatures -> spreading + prototypes + self-training + logistic on terms + logistic on features + logistic on terms and features on Folds(5)
        texts classes 30 --bert --method supervised       | supervised: PretrainedFeatures -> supervised on Folds(5)
        texts numbers 30 --bert                           | auto: PretrainedFeatures -> rough gp + smooth gp + log smooth gp + ssdkl on Folds(5)
        texts classes 30 --encoder small                  | auto: Topics -> self-training + cpc on Folds(5)
        texts classes 30 --method ccpc                    | ccpc: no features -> ccpc on Folds(5)
        texts classes 30 --method gp                      | gp: TopicEncoder -> gp on Folds(5)
        texts numbers 30                                  | auto: TopicEncoder -> rough gp + smooth gp + log smooth gp + ssdkl on Folds(5)
        texts numbers 30 --method nn                      | nn: no features -> nn on Folds(5)
    ";
    let wrong = rows(table).map(|(case, wanted)| (case, wanted, planned(case).unwrap().to_string()));
    let wrong = Vec::from_iter(wrong.filter(|(_, wanted, got)| wanted != got));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn exactly_the_flags_without_an_effect_draw_a_warning() {
    let all =
        "--batch 8 --lr 1 --weight-decay 1 --alpha 1 --precision f16 --grid 2 --pool mean --augment weak --no-flip";
    let table = "
        table numbers 30 --steps 5                     | --precision --grid --pool --augment --no-flip
        table numbers 1001 --time 1s --encoder small   | --time --encoder --alpha --precision --grid --pool --augment --no-flip
        table classes 30                               | --lr --weight-decay --alpha --precision --grid --pool --augment --no-flip
        images classes 30 --steps 5                    | --steps --batch --lr --weight-decay --alpha --precision --grid --pool --augment
        images classes 30 --encoder small --time 1s    |
        images classes 30 --method supervised          | --alpha
        images classes 30 --method ccpc --head margin --as-published |
        images classes 30 --method bsvm --as-published | --as-published
        table classes 30 --method supervised --head margin | --alpha --precision --grid --pool --augment --no-flip
        table numbers 30 --head margin --as-published  | --precision --grid --pool --augment --no-flip --head --as-published
        images classes 30 --method fixmatch --pretrained | --grid --pool
        images numbers 30 --method nn --time 1s        | --time --alpha
        images numbers 30 --method ssdkl               | --precision
        images numbers 30 --pretrained                 | --precision --grid --pool --augment --no-flip
        texts classes 30 --method cpc --encoder small  | --grid --pool --augment --no-flip
        texts numbers 30 --method gp --encoder small   | --encoder --lr --weight-decay --alpha --precision --grid --pool --augment --no-flip
    ";
    for (case, wanted) in rows(table) {
        let warnings = planned(&format!("{case} {all}")).unwrap().notices;
        let unused = warnings.iter().filter_map(|notice| Some(notice.finding.split_once(" has no effect")?.0));
        assert_eq!(Vec::from_iter(unused).join(" "), wanted, "{case}");
    }
    for case in ["table numbers 30", "table classes 30", "images classes 30", "images numbers 30", "texts classes 30"] {
        assert!(planned(case).unwrap().notices.iter().all(|notice| notice.level == Level::Note), "{case}");
    }
}

#[test]
fn what_cannot_work_is_refused_with_its_remedy() {
    let table = "
        texts classes 30 --method bsvm                     | does not apply to classification on texts
        images classes 30 --pretrained --method bsvm       | add --fine-tune
        table classes 30 --method cpc                      | use one of auto, supervised, gp
        texts classes 30 --method fixmatch                 | does not apply to classification on texts
        images numbers 30 --method supervised              | does not apply to regression on images
        images classes 30 --method forest                  | does not apply to classification on images
        table numbers 30 --pretrained                      | is for images, texts and sounds
        texts classes 30 --pretrained                      | is for images, not for texts
        images classes 30 --bert                           | is for texts, not for images
        images classes 30 --vit --fine-tune                | leave out --fine-tune
        images classes 30 --vit --method cpc               | leave out --pretrained
        texts classes 30 --bert --method cpc               | leave out --pretrained
        texts classes 30 --bert --encoder small            | leave one out
        images classes 30 --fine-tune                      | add --pretrained
        images classes 30 --pretrained --encoder small     | leave one out
        images classes 30 --pretrained --method cpc        | add --fine-tune
        images classes 30 --encoder dictionary --method ccpc | name another --encoder
        texts classes 30 --encoder resnet18                | for texts use small or paper
    ";
    for (case, wanted) in rows(table) {
        let error = planned(case).err().unwrap_or_else(|| panic!("{case} was not refused"));
        assert!(error.is_input() && error.to_string().contains(wanted), "{case}: {error}");
    }
}
