// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";

/// OpenZeppelin's ERC-20, which anyone can mint, with one of the oddities of real tokens.
contract TestToken is ERC20 {
    enum Quirk { None, Bytes32Symbol, RevertingSymbol, RevertingDecimals, NoReturnValue }

    address private constant TAX_COLLECTOR = address(0xFEE);

    uint8 private immutable places;
    uint16 private immutable taxBasisPoints;
    Quirk private immutable quirk;

    constructor(string memory name_, string memory symbol_, uint8 decimals_, uint16 tax, Quirk quirk_)
        ERC20(name_, symbol_)
    {
        places = decimals_;
        taxBasisPoints = tax;
        quirk = quirk_;
    }

    function mint(address to, uint256 amount) external {
        _mint(to, amount);
    }

    function decimals() public view override returns (uint8) {
        require(quirk != Quirk.RevertingDecimals);
        return places;
    }

    function symbol() public view override returns (string memory) {
        require(quirk != Quirk.RevertingSymbol);
        if (quirk == Quirk.Bytes32Symbol) {
            bytes32 word = bytes32(bytes(super.symbol()));
            assembly {
                mstore(0, word)
                return(0, 32)
            }
        }
        return super.symbol();
    }

    function transfer(address to, uint256 amount) public override returns (bool) {
        return answer(super.transfer(to, amount));
    }

    function transferFrom(address from, address to, uint256 amount) public override returns (bool) {
        return answer(super.transferFrom(from, to, amount));
    }

    function approve(address spender, uint256 amount) public override returns (bool) {
        return answer(super.approve(spender, amount));
    }

    function answer(bool result) private view returns (bool) {
        if (quirk == Quirk.NoReturnValue) {
            assembly {
                return(0, 0)
            }
        }
        return result;
    }

    function _update(address from, address to, uint256 amount) internal override {
        uint256 tax = from == address(0) ? 0 : amount * taxBasisPoints / 10_000;
        if (tax > 0) super._update(from, TAX_COLLECTOR, tax);
        super._update(from, to, amount - tax);
    }
}
