//! A model's last layer on the host, and what the public API makes of it.

use day74::{CrossEntropy, Gradients, LinearCrossEntropy, Reduction, WeightLayout};
use kernel_days::{DType, DType::F32, Device, HostTensor, Result, Tensor};

#[derive(Clone)]
pub struct Head {
    pub dtype: DType,
    pub x: Vec<f32>,
    pub weight: Vec<f32>,
    pub bias: Vec<f32>,
    pub labels: Vec<i64>,
    pub layout: WeightLayout,
    pub options: CrossEntropy<'static>,
    /// Whether each token has a loss of its own.
    pub per_token: bool,
    /// One number, or one for each token that has its own loss.
    pub dloss: Vec<f32>,
    pub workspace: usize,
}

#[derive(Debug, PartialEq)]
pub struct Answer {
    pub loss: Vec<f64>,
    pub dx: Vec<f64>,
    pub dweight: Vec<f64>,
    pub dbias: Vec<f64>,
}

impl Head {
    /// Values that look random, and that every type holds exactly.
    pub fn of_shape(dtype: DType, [tokens, hidden, classes]: [usize; 3]) -> Self {
        let noise = |count: usize, seed: f64, size: f64| {
            let at = |index: usize| ((index as f64 + seed).powi(2).sin() * 32.0).round() / 32.0;
            (0..count).map(|index| (at(index) * size) as f32).collect()
        };
        Self {
            dtype,
            x: noise(tokens * hidden, 0.1, 2.0),
            weight: noise(classes * hidden, 0.2, 0.5),
            bias: noise(classes, 0.3, 1.0),
            labels: (0..tokens).map(|token| (token * 37 % classes) as i64).collect(),
            layout: WeightLayout::OutIn,
            options: CrossEntropy::new(),
            per_token: false,
            dloss: vec![1.0],
            workspace: 1 << 30,
        }
    }

    /// One token whose logits are these.
    pub fn of_logits(dtype: DType, logits: &[f32], label: i64) -> Self {
        let head = Self::of_shape(dtype, [1, 1, logits.len()]);
        let (weight, bias) = (logits.to_vec(), vec![0.0; logits.len()]);
        Self { x: vec![1.0], weight, bias, labels: vec![label], ..head }
    }

    pub fn loss(&self, device: &Device) -> Vec<f64> {
        self.call(device, false).unwrap().loss
    }

    pub fn train(&self, device: &Device) -> Answer {
        self.call(device, true).unwrap()
    }

    pub fn call(&self, device: &Device, has_gradients: bool) -> Result<Answer> {
        let (tokens, classes) = (self.labels.len(), self.bias.len());
        let hidden = self.weight.len() / classes;
        let shape =
            if self.layout == WeightLayout::InOut { [hidden, classes] } else { [classes, hidden] };
        let upload = |dtype, shape: &[usize], values: &[f32]| {
            device.upload(&HostTensor::new(dtype, shape, values).unwrap()).unwrap()
        };
        let x = upload(self.dtype, &[tokens, hidden], &self.x);
        let weight = upload(self.dtype, &shape, &self.weight);
        let bias = upload(F32, &[classes], &self.bias);
        let labels = device.upload(&HostTensor::from_elements(&[tokens], &self.labels)?)?;

        let (reduction, losses) = if self.per_token {
            (Reduction::None, &[tokens][..])
        } else {
            (Reduction::Mean, &[][..])
        };
        let dloss = upload(F32, &[self.dloss.len()], &self.dloss);
        let operator = LinearCrossEntropy::new(&weight)
            .bias(&bias)
            .layout(self.layout)
            .cross_entropy(self.options.reduction(reduction).upstream(&dloss))
            .workspace_bytes(self.workspace);

        let (mut loss, mut dx) = (device.empty(F32, losses)?, device.empty(self.dtype, x.shape())?);
        let (mut dweight, mut dbias) = (device.empty(F32, &shape)?, device.empty(F32, &[classes])?);
        if has_gradients {
            let gradients = Gradients::new(&mut dx, &mut dweight).bias(&mut dbias);
            operator.loss_and_gradients(device, &x, &labels, &mut loss, gradients)?;
        } else {
            operator.loss(device, &x, &labels, &mut loss)?;
        }
        let values = |it: &Tensor| device.download(it).unwrap().values().collect();
        let [dx, dweight, dbias] =
            [dx, dweight, dbias].map(|it| if has_gradients { values(&it) } else { Vec::new() });
        Ok(Answer { loss: values(&loss), dx, dweight, dbias })
    }
}
