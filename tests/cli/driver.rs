//! What the library makes of a driver's answers, on the mock.

use kernel_days::{DType::F32, Device, Error, FaultKind, args};

use crate::{
    mock::{on_mock, on_mock_with_nvrtc},
    streams::{multiply, touch_kernel},
};

#[test]
fn the_library_does_not_leave_a_gpu_that_it_cannot_use_for_the_simulator() {
    for fault in [("KERNEL_DAYS_NVRTC", "nowhere"), ("MOCK_NVRTC", "13"), ("MOCK_DRIVER", "11080")]
    {
        on_mock(&[fault], || {
            let Err(Error::Setup(reason)) = Device::from_env() else { panic!("it opened") };
            assert!(reason.contains("NVRTC") || reason.contains("update it"), "{reason}");
            assert!(reason.contains("KERNEL_DAYS_DEVICE=sim"), "{reason}");
        });
    }
}

#[test]
fn a_driver_with_no_gpu_leaves_the_simulator() {
    on_mock(&[("MOCK_STATUS", "100")], || {
        assert!(Device::from_env().unwrap().as_simulator().is_some());
    });
}

#[test]
fn cublas_is_tried_again_after_it_had_no_room() {
    // The first product tries twice.
    on_mock(&[("MOCK_CUBLAS_FAILURES", "2")], || {
        let device = Device::cuda(0).unwrap();
        assert!(matches!(multiply(&device), Err(Error::NoRoom(_))));
        multiply(&device).unwrap();
    });
}

#[test]
fn arguments_are_checked_under_an_old_driver() {
    on_mock(&[("MOCK_DRIVER", "12000")], || {
        let (device, launch) = (Device::cuda(0).unwrap(), touch_kernel().on(1, 1));
        let [x, mut y] = [(); 2].map(|()| device.empty(F32, &[1]).unwrap());
        for wrong in [&args![&x][..], args![&x, 1], args![&x, 1, 2], args![&x, &x, 1]] {
            let Err(Error::Fault(fault)) = device.launch(&launch, wrong) else { panic!("it ran") };
            assert_eq!(fault.kind(), FaultKind::Arguments);
        }
        device.launch(&launch, args![&x, &mut y]).unwrap();
    });
}

#[test]
#[ignore = "needs NVRTC"]
fn best_goes_on_when_the_driver_refuses_its_cluster() {
    on_mock_with_nvrtc(&[("MOCK_CARD", "90"), ("MOCK_LAUNCHED_CLUSTER", "2")], || {
        let device = Device::cuda(0).unwrap();
        let [x, mut y] = [(); 2].map(|()| device.empty(F32, &[1, 131_072]).unwrap());
        day62::Softmax::new().forward(&device, &x, &mut y).unwrap();
        // Only the step that works in chunks needs any.
        assert!(device.take_scratch_peak() > 0);
    });
}
