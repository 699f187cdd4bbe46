//! A module's weights as named tensors on the host, stored as [safetensors](https://huggingface.co/docs/safetensors).

use std::collections::BTreeMap;

use burn::module::{Module, ModuleMapper, ModuleVisitor, Param};
use burn::tensor::Tensor;
use ndarray::ArrayD;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Device, Error, Result};

/// Each tensor is named by its path in the module, such as `output.linear.weight`, and has Burn's layout.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Weights(BTreeMap<String, ArrayD<f32>>);

/// Calls its function with the path of each parameter of a module.
struct Walk<F> {
    path: Vec<String>,
    each: F,
}

/// What is done with a parameter, whatever its rank.
trait Each {
    fn visit<const D: usize>(&mut self, name: String, parameter: &Param<Tensor<D>>);
}

impl<F: Each> ModuleVisitor for Walk<F> {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
        self.each.visit(self.path.join("."), parameter);
    }
}

fn walk<F: Each>(module: &impl Module, each: F) -> F {
    let mut walk = Walk { path: Vec::new(), each };
    module.visit(&mut walk);
    walk.each
}

impl Each for Vec<(String, Vec<usize>)> {
    fn visit<const D: usize>(&mut self, name: String, parameter: &Param<Tensor<D>>) {
        self.push((name, parameter.lazy_shape().dims::<D>().to_vec()));
    }
}

impl Each for Vec<Tensor<1>> {
    fn visit<const D: usize>(&mut self, _: String, parameter: &Param<Tensor<D>>) {
        self.push(parameter.val().without_autodiff().reshape([-1]));
    }
}

/// The name and shape of each parameter, in the module's order. No weight is drawn.
pub(crate) fn shapes(module: &impl Module) -> Vec<(String, Vec<usize>)> {
    walk(module, Vec::new())
}

/// Gives each parameter in turn the next values of one tensor.
struct Fill {
    values: Tensor<1>,
    used: usize,
}

impl ModuleMapper for Fill {
    fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let shape = parameter.lazy_shape();
        let count = shape.num_elements();
        let values = self.values.clone().narrow(0, self.used, count).reshape(shape);
        self.used += count;
        let mut loaded = Param::from_tensor(values);
        loaded.id = parameter.id;
        loaded
    }
}

impl Weights {
    /// Those of `module`, in one read-back from its `device`.
    pub(crate) fn of(module: &impl Module, device: &Device) -> Result<Self> {
        let tensors: Vec<Tensor<1>> = walk(module, Vec::new());
        let values = if tensors.is_empty() { Vec::new() } else { device.read(Tensor::cat(tensors, 0))? };
        let mut values = values.into_iter();
        let array = |(name, shape): (String, Vec<usize>)| {
            (name, ArrayD::from_shape_simple_fn(shape, || values.next().expect("every value was read")))
        };
        Ok(shapes(module).into_iter().map(array).collect())
    }

    /// Checks that they are finite, and have just the names and shapes of `module`'s.
    pub(crate) fn check(&self, module: &impl Module) -> Result<()> {
        let shapes = shapes(module);
        for (name, shape) in &shapes {
            let fits = self
                .0
                .get(name)
                .is_some_and(|array| array.shape() == shape && array.iter().all(|value| value.is_finite()));
            Error::damaged_unless(fits, &format!("it has no finite weights `{name}` of shape {shape:?}"))?;
        }
        Error::damaged_unless(shapes.len() == self.0.len(), "it has weights that its network lacks")
    }

    /// `module` with these weights, in one upload to its `device`.
    pub(crate) fn load<M: Module>(&self, module: M, device: &Device) -> Result<M> {
        self.check(&module)?;
        let values: Vec<f32> = shapes(&module).iter().flat_map(|(name, _)| &self.0[name]).copied().collect();
        let count = values.len();
        Ok(module.map(&mut Fill { values: device.upload(values, [count]), used: 0 }))
    }
}

impl std::ops::Index<&str> for Weights {
    type Output = ArrayD<f32>;

    fn index(&self, name: &str) -> &ArrayD<f32> {
        &self.0[name]
    }
}

impl<S: Into<String>> FromIterator<(S, ArrayD<f32>)> for Weights {
    fn from_iter<I: IntoIterator<Item = (S, ArrayD<f32>)>>(tensors: I) -> Self {
        Self(tensors.into_iter().map(|(name, array)| (name.into(), array)).collect())
    }
}

impl Serialize for Weights {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let bytes: Vec<Vec<u8>> = self
            .0
            .values()
            .map(|array| array.iter().flat_map(|value| value.to_le_bytes()).collect())
            .collect();
        let views = self.0.iter().zip(&bytes).map(|((name, array), bytes)| {
            (
                name,
                TensorView::new(Dtype::F32, array.shape().to_vec(), bytes)
                    .expect("there are four bytes to a value"),
            )
        });
        serializer.serialize_bytes(&safetensors::serialize(views, None).map_err(serde::ser::Error::custom)?)
    }
}

impl<'de> Deserialize<'de> for Weights {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        use serde::de::Error;
        let bytes = serde_bytes::ByteBuf::deserialize(deserializer)?;
        let tensors = SafeTensors::deserialize(&bytes).map_err(D::Error::custom)?;
        let array = |(name, view): (&str, TensorView<'_>)| {
            if view.dtype() != Dtype::F32 {
                return Err(D::Error::custom(format!("`{name}` is not of 32-bit floats")));
            }
            let values = view.data().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
            Ok((name.to_owned(), ArrayD::from_shape_vec(view.shape(), values).map_err(D::Error::custom)?))
        };
        tensors.iter().map(array).collect()
    }
}
