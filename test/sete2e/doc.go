// Package sete2e tests StaticPodSet on real kubelets, with the test operand.
package sete2e
