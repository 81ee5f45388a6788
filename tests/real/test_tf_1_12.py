"""tf-1.12-cuda9: everything real but NVIDIA's two files, which are stand-ins."""

from support import real, runfile
from support.case import manifest_of, run

from real.bundle_checks import BundleChecks, LinksDriverChecks, RealCase


class Bundle(BundleChecks, LinksDriverChecks, RealCase):
    name, xla_variable, xla_folder = "tf-1.12-cuda9", "TF_XLA_FLAGS", "/nvvm/libdevice"

    def build_with(self, form, without, *arguments, **options):
        recipe = real.with_stand_ins(self.name, self.files, form, without)
        quick = ["--from", real.DOWNLOADS, "--no-bytecode", "--no-smoke"]
        return self.tfbundle("build", recipe, "-o", self.bundle, *quick, *arguments, **options)

    def refuse_without(self, part, *words):
        self.assertSays(self.build_with("skip-quoted", [part], status=1).stderr, *words)
        self.assertFalse(self.bundle.exists())

    def test_a_cublas_without_set_math_mode_fails_the_build_by_name(self):
        self.refuse_without(
            "cublasSetMathMode",
            "cublasSetMathMode",
            "libcublas.so.9.0",
            "libtensorflow_framework.so",
            "tensorflow-gpu",
        )

    def test_a_missing_cudnn_fails_the_build(self):
        self.refuse_without("libcudnn", "needs libcudnn.so.7")

    def test_a_missing_libdevice_fails_the_build(self):
        self.refuse_without("libdevice", "no package provides libdevice")

    def test_every_header_form_gives_the_same_toolkit(self):
        def toolkit(bundle):
            return [file for file in manifest_of(bundle)["files"] if file["package"] == "cuda"]

        self.assertIn("lib64/libcupti.so.9.0", [file["path"] for file in toolkit(self.root)])
        for form in set(runfile.FORMS) - {"head-literal"}:
            self.build_with(form, [], "--force")
            self.assertEqual(toolkit(self.root), toolkit(self.bundle))
        self.assertFalse((self.files / "ran").exists())

    def test_the_shipped_recipe_adopts_a_sites_cuda_but_not_the_wrong_one(self):
        command = [
            "build",
            self.name,
            "-o",
            self.bundle,
            "--offline",
            "--from",
            real.DOWNLOADS,
            "--no-bytecode",
        ]
        wrong = self.tfbundle(*command, "--cuda-from", real.part("cuda-9.2"), status=1)
        self.assertIn("needs libcublas.so.9.0", wrong.stderr)
        self.tfbundle(*command, "--cuda-from", self.root)
        self.assertEqual([str(self.root)], manifest_of(self.bundle)["cuda_from"])
        run(self.bundle / "bin/python", "-c", "import tensorflow")
        self.tfbundle("verify", self.bundle)
