//! What the names of models and null models mean.

use ca_core::Method;

/// A sentence on what `method` is, if it is of a kind that landca has.
pub(super) fn model(method: &Method) -> Option<String> {
    let record = serde_json::json!(method);
    let meaning = match record["model"]["kind"].as_str()? {
        "auto" => {
            "landca's default model, which blends boosted trees and a small neural network that learn from the city's past maps"
        }
        "pretrained" => {
            "a model that was trained beforehand on many cities' maps, and is not fitted in this run"
        }
        "logistic" => "logistic regression",
        "forest" => "a random forest",
        "maxent" => "a maximum-entropy model",
        "ann" | "bp" => "a neural network that sees figures about each cell",
        "ga-bp" => "a neural network whose starting weights a genetic algorithm chose",
        "cnn" | "lenet" | "mscnn" => "a convolutional network that sees the land around each cell",
        "deep-ca" => "a convolutional network that sees the land around each cell at several dates",
        _ => return None,
    };
    Some(format!("`{}` is {meaning}.", method.name()))
}

/// Sentences on what null models are for, and what the one called `best` does.
pub(super) fn null(best: &str) -> String {
    let rule = match best {
        "no change" => "changes nothing",
        "random" => "picks cells at random",
        "nearest" => "grows each class on the land nearest to it",
        "7x7 share" => "grows a class where it fills most of the 7 by 7 cells around",
        "multi-scale" => "grows a class where it fills most of the land around, near and farther",
        "recent growth" => "grows a class at its edges, wherever it grew last if there is an earlier map",
        _ => "is the strongest here",
    };
    format!(
        "A null model is a simple rule that learns nothing, and a model is only worth its trouble if it does better. \
         The best null, `{best}`, {rule}."
    )
}
